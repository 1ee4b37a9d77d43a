#pragma once

#include <chrono>
#include <memory>
#include <unordered_set>
#include <vector>

#include "base/descriptor.h"
#include "net/stream.h"

namespace yuba::net {

// An endpoint's streams: which to read, and when to write.
class Network {
public:
    Network(const link::Address& own_address, link::Sink& sink);

    [[nodiscard]] bool has_streams() const { return !streams_.empty(); }
    // Readable whenever `poll_all` has something to do.
    [[nodiscard]] int descriptor() const { return epoll_.get(); }

    // Reads what has come, and returns whether anything had. Most polls ask only the stream that spoke last, which
    // saves a system call on each of its messages; and once all are quiet, most polls ask none.
    bool poll();
    bool poll_all();

    // Writes what every stream has logged.
    void flush() {
        if (!to_flush_.empty()) flush_listed();
    }
    // After a call of the application's that sent on `stream`. A lone message leaves at once. In a burst the later
    // ones are gathered for one write: then this returns true, and the caller must see that `flush` follows soon.
    bool flush_or_gather(Stream& stream);
    [[nodiscard]] bool is_gathering() const { return !to_flush_.empty(); }

    // Lets peers free what they keep for us, where no reply has told them.
    void settle();

private:
    friend class Stream;
    using Clock = std::chrono::steady_clock;
    static constexpr size_t scratch_size = 64 * 1024;

    void add(Stream& stream) { streams_.insert(&stream); }
    void remove(Stream& stream);
    void watch(Stream& stream);
    void watch_for_room(Stream& stream, bool wanted);
    void unwatch(Stream& stream);
    void list_for_flush(Stream& stream) {
        if (!std::exchange(stream.listed_for_flush_, true)) to_flush_.push_back(&stream);
    }
    [[nodiscard]] bool would_gather(const Stream& stream) const;
    void flush_listed();
    std::span<std::byte> scratch() { return {scratch_.get(), scratch_size}; }

    const link::Address& own_address_;
    link::Sink& sink_;
    Descriptor epoll_;
    BlockPool blocks_;
    std::unique_ptr<std::byte[]> scratch_;
    std::unordered_set<Stream*> streams_;
    std::vector<Stream*> to_flush_;
    Stream* latest_ = nullptr;
    uint64_t polls_ = 0;
    uint64_t last_busy_poll_ = 0;
    unsigned latest_streak_ = 0;  // reads in a row that came from `latest_`
    Clock::time_point last_send_;
};

}  // namespace yuba::net
