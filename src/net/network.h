#pragma once

#include <unordered_map>
#include <vector>

#include "net/junction.h"
#include "net/stream.h"

namespace yuba::net {

// An endpoint's streams: hands each its packets and the news of its trunks, and decides when it writes.
class Network final : Junction::Owner {
public:
    class Owner {
    public:
        // A peer without a stream has made contact. Gives it one, unless it has been given up.
        virtual void on_contact(const link::Address& address) = 0;
        virtual void on_path_failed(const Path& path) = 0;
        virtual void on_path_mended(const Path& path) = 0;

    protected:
        ~Owner() = default;
    };

    // A peer to which every path has failed is lost after `patience`.
    Network(const Atlas& atlas, Wiring& wiring, Duration patience, link::Sink& sink, Owner& owner);

    Junction& junction() { return junction_; }
    [[nodiscard]] bool is_in_use() const { return !junction_.is_empty(); }

    // Writes what every stream has logged, and the acknowledgements that found no frame to ride on.
    void flush() {
        flush_frames();
        if (owes_answers()) send_answers();
    }
    // The same without those, for when a frame is likely to follow. The caller must see that `flush` follows soon.
    void flush_frames() {
        if (!to_flush_.empty()) flush_listed();
    }
    [[nodiscard]] bool owes_answers() const { return !to_answer_.empty(); }
    [[nodiscard]] bool may_await_reply() const { return owes_answers() && !must_answer_; }
    // After a call of the application's that sent on `stream`. A lone message leaves at once. In a burst the later
    // ones are gathered for one write: then this returns true, and the caller must see that `flush` follows soon.
    bool flush_or_gather(Stream& stream);
    [[nodiscard]] bool is_gathering() const { return !to_flush_.empty(); }
    // Each poll does this.
    void end_bursts() { ++polls_; }

    // Lets peers free what they keep for us, where no reply has told them, and asks after those that only relays
    // could tell us of. Due about ten times a second.
    void settle();

private:
    friend class Stream;

    void add(Stream& stream);
    void remove(Stream& stream);
    void list_for_flush(Stream& stream) {
        if (!std::exchange(stream.listed_for_flush_, true)) to_flush_.push_back(&stream);
    }
    void list_for_answer(Stream& stream, bool may_await_reply) {
        to_answer_.push_back(&stream);
        must_answer_ |= !may_await_reply;
    }
    void list_for_ticks(Stream& stream) {
        if (std::exchange(stream.listed_for_ticks_, true)) return;
        to_tick_.push_back(&stream);
        junction_.start_ticking();
    }
    [[nodiscard]] bool would_gather(const Stream& stream) const;
    void flush_listed();
    void send_answers();
    // A copy, since a stream may enlist more trunks when it hears of one.
    [[nodiscard]] std::vector<Stream*> users_of(const Trunk& trunk) const;
    Stream* find_stream(const Trunk& trunk, const Packet& packet);

    void on_piece(Trunk& trunk, const Piece& piece) override;
    std::span<std::byte> landing(Trunk& trunk, const Packet& packet, size_t position) override;
    void on_opened(Trunk& trunk) override;
    void on_room(Trunk& trunk) override;
    void on_closed(Trunk& trunk) override;
    bool on_tick(Duration elapsed) override;

    const Atlas& atlas_;
    const Duration patience_;
    link::Sink& sink_;
    Owner& owner_;
    Junction junction_;
    BlockPool blocks_;
    std::unordered_map<Callsign, Stream*> streams_;
    std::unordered_map<const Trunk*, std::vector<Stream*>> users_;
    std::vector<Stream*> to_flush_;
    std::vector<Stream*> to_answer_;
    std::vector<Stream*> to_tick_;
    bool must_answer_ = false;
    uint64_t polls_ = 0;
    Time last_send_;
};

}  // namespace yuba::net
