#pragma once

#include <optional>

#include "net/socket_wiring.h"

namespace yuba::net {

// A TCP connection.
class SocketPipe final : public Pipe {
public:
    SocketPipe(SocketWiring& wiring, Descriptor socket) : wiring_(wiring), socket_(std::move(socket)) {}
    ~SocketPipe() override;

    // For a connection over one known wire, of so many bytes a second or 0.
    void mind_wire(double speed);

    void attach(Trunk& trunk) override;
    void await_room(bool wanted) override;
    size_t write(std::span<const iovec> pieces) override;
    size_t read(std::span<const iovec> pieces, Failure& failure) override;
    bool examine(Time now, Failure& failure) override;

private:
    SocketWiring& wiring_;
    Descriptor socket_;
    Trunk* trunk_ = nullptr;
    bool awaits_room_ = false;
    int write_error_ = 0;
    std::string interface_;
    std::optional<Time> busy_since_;
};

}  // namespace yuba::net
