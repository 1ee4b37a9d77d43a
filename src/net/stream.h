#pragma once

#include <chrono>

#include "link/conversation.h"
#include "link/link.h"
#include "net/frame_reader.h"
#include "net/send_log.h"

namespace yuba::net {

class Network;

// All traffic with one peer on another host. It outlives its TCP connections: it takes frames before the first is up,
// and when one breaks, the next repeats what was not acknowledged.
class Stream final : public link::Outlet {
public:
    Stream(Network& network, link::Remote& remote);
    ~Stream() override;

    // Logs the frame; the network decides when the log is flushed.
    size_t write(const link::FrameHeader& header, const link::Buffer& payload, link::Hold hold) override;
    uint32_t request_acknowledgement() override;
    [[nodiscard]] bool is_acknowledged(uint32_t mark) const override;

    // Both ends keep the same one of two connections, whichever they got first.
    void adopt(link::Connection connection);
    [[nodiscard]] bool is_connected() const { return static_cast<bool>(socket_); }
    [[nodiscard]] uint64_t next_generation() const { return rank_.first + 1; }

    [[nodiscard]] bool has_unacknowledged_frames() const { return reader_.acknowledged() != sequence_; }
    // Acknowledges what no frame of ours has.
    void settle();
    // The peer hangs up when it has heard this.
    void say_goodbye();
    // Says goodbye on a connection that will not be used.
    static void turn_away(const Descriptor& socket);

private:
    friend class Network;

    void append(WireHeader header, const link::Buffer& payload = {}, link::Hold hold = link::Hold::copy);
    void write_ahead(const WireHeader& header, std::byte* payload);
    void flush();
    bool read();
    bool read_once(bool& may_have_more);
    void take_note_of_read();
    void disconnect();
    void break_off(const std::string& reason);

    Network& network_;
    link::Remote& remote_;
    Descriptor socket_;
    std::pair<uint64_t, bool> rank_{};  // of the connection: its generation, then whether the lower token dialled
    SendLog log_;
    FrameReader reader_;
    uint32_t sequence_ = 0;
    uint32_t urged_through_ = 0;
    bool blocked_ = false;  // the socket is full
    bool said_goodbye_ = false;

    // The network's notes.
    bool listed_for_flush_ = false;
    unsigned burst_length_ = 0;
    uint64_t burst_poll_ = 0;
};

}  // namespace yuba::net
