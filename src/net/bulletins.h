#pragma once

#include <map>
#include <string>

#include "net/path.h"

namespace yuba::net {

// Tells the user which link or relay has failed, and when a link is back: once, however many paths it concerns.
class Bulletins {
public:
    explicit Bulletins(const Atlas& atlas) : atlas_(atlas) {}

    void on_failed(const Path& path);
    void on_mended(const Path& path);

private:
    // What a failed path blames, or nothing if that is no link.
    [[nodiscard]] std::string link_of(const Path& path) const;

    const Atlas& atlas_;
    std::map<std::string, unsigned> changes_;  // of each link: odd while it is down
};

}  // namespace yuba::net
