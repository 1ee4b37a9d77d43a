#pragma once

#include <sys/uio.h>

#include <chrono>
#include <span>

#include "link/call.h"

// The seam between packets and the world. Above it nothing does I/O or reads a clock, so that tests can put a
// simulated network beneath.
namespace yuba::net {

using Time = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;

class Trunk;

struct Failure {
    link::Trouble trouble = link::Trouble::none;
    std::string text{};

    explicit operator bool() const { return trouble != link::Trouble::none; }
};

// One connection.
class Pipe {
public:
    virtual ~Pipe() = default;

    // From now on the trunk is told to `read` whenever there is cause, and to `drain` while it awaits room.
    virtual void attach(Trunk& trunk) = 0;
    virtual void await_room(bool wanted) = 0;

    // Both return how many bytes they moved. An error in writing shows in the next read.
    virtual size_t write(std::span<const iovec> pieces) = 0;
    virtual size_t read(std::span<const iovec> pieces, Failure& failure) = 0;

    // Returns whether written bytes are still on their way, and sets `failure` if their wire has failed.
    virtual bool examine(Time now, Failure& failure) = 0;
};

class Wiring {
public:
    static constexpr std::chrono::milliseconds tick{10};

    [[nodiscard]] virtual Time now() const = 0;
    // The junction is told to `take_up` the outcome, exactly once and never from within this call.
    virtual void dial(link::Call call) = 0;
    // While this is on, the junction is told of each `tick`.
    virtual void set_ticking(bool on) = 0;

protected:
    ~Wiring() = default;
};

}  // namespace yuba::net
