#pragma once

#include "link/link.h"
#include "net/paths.h"
#include "net/reassembly.h"
#include "net/send_log.h"

namespace yuba::net {

class Network;

// Above this, waiting for an acknowledgement is cheaper than a copy.
inline constexpr size_t longest_copied_message = 256 * 1024;

// All traffic with one peer on another host: a stream of bytes each way, cut into packets that may take any path. It
// takes frames before the first path is open, and keeps them until they are acknowledged.
class Stream final : public link::Outlet, Paths::Owner {
public:
    Stream(Network& network, link::Remote& remote);
    ~Stream() override;

    // Logs the frame; the network decides when the log is flushed.
    size_t write(const link::FrameHeader& header, const link::Buffer& payload, link::Hold hold) override;
    uint64_t request_acknowledgement() override;
    [[nodiscard]] bool is_acknowledged(uint64_t mark) const override { return mark <= acknowledged_; }

    // The stream no longer reads what was lent from this memory.
    void return_loans(std::span<const std::byte> memory) { log_.return_loans(memory); }

    [[nodiscard]] bool has_answered() const { return has_answered_; }
    [[nodiscard]] bool has_unacknowledged_frames() const { return acknowledged_ < end_of_frames_; }
    // The sink hears that the peer has departed, once it has acknowledged this or cannot be reached.
    void say_goodbye();

private:
    friend class Network;

    [[nodiscard]] size_t unsent() const { return log_.end() - sent_; }
    [[nodiscard]] bool has_work() const { return unsent() != 0 || paths_.has_repeats(); }
    [[nodiscard]] bool is_over() const {
        return reader_.heard_goodbye() || (said_goodbye_ && acknowledged_ == log_.end());
    }
    void remark(Remark remark);
    void flush();
    void report();
    void settle();

    void on_piece(Trunk& trunk, const Piece& piece);
    [[nodiscard]] std::span<std::byte> landing(const Packet& packet, size_t position) const;
    void take_acknowledgement(uint64_t offset);
    void answer_if_due(Trunk& trunk, const Packet& packet);
    void answer(Trunk& trunk, const Route& route, PacketHeader header);
    void on_opened(const Trunk& trunk);
    void on_closed(const Trunk& trunk);
    bool tick(Duration elapsed);

    Trunk& enlist(const Way& way) override;
    void on_failed(const Path& path) override;
    void on_mended(const Path& path) override;

    Network& network_;
    link::Remote& remote_;
    const Callsign callsign_;
    std::vector<Trunk*> trunks_;

    SendLog log_;
    uint64_t sent_ = 0;
    uint64_t acknowledged_ = 0;
    uint64_t end_of_frames_ = 0;  // remarks aside
    uint64_t end_of_frugal_frames_ = 0;
    boost::container::deque<uint64_t> urges_;  // offsets whose acknowledgement is awaited
    bool said_goodbye_ = false;

    FrameReader reader_;
    Reassembly reassembly_{reader_};
    uint64_t reported_ = 0;  // how much the peer has been told of
    uint64_t urged_ = 0;     // how much it waits to be told of
    bool has_answered_ = false;
    unsigned silent_settlements_ = 0;

    Paths paths_;

    // The network's notes.
    bool listed_for_flush_ = false;
    bool listed_for_ticks_ = false;
    unsigned burst_length_ = 0;
    unsigned last_burst_length_ = 0;
    uint64_t burst_poll_ = 0;
};

}  // namespace yuba::net
