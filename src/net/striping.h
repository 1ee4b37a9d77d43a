#pragma once

#include <span>

#include "net/path.h"

namespace yuba::net {

// The next packet of a stream.
struct Choice {
    Path* path = nullptr;  // none if the packet must wait
    PacketHeader header{};
};

// Chooses among paths that are open or about to be. A small message takes the quickest. A large one is dealt out in
// packets, each to the path that would deliver it first, so that all finish together.
//
// `run` bytes could go in this packet, and `backlog` bytes wait in all. If the path is not open yet, the packet waits.
Choice choose_path(std::span<Path* const> paths, size_t run, size_t backlog, Time now);

}  // namespace yuba::net
