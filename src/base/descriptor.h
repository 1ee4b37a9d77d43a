#pragma once

#include <functional>
#include <utility>

namespace yuba {

// Owns a file descriptor. A forked child closes them all, or it would hold our ports and hide our death from peers.
class Descriptor {
public:
    Descriptor() = default;
    // Takes what `open` returns, with no fork in between. If that is negative the result is empty and errno stands.
    static Descriptor from(const std::function<int()>& open);
    // The same, but throws an Error that names the `action`.
    static Descriptor checked(const char* action, const std::function<int()>& open);

    Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        Descriptor taken(std::move(other));
        std::swap(fd_, taken.fd_);
        return *this;
    }
    ~Descriptor();

    [[nodiscard]] int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }

private:
    int fd_ = -1;
};

}  // namespace yuba
