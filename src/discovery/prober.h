#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "base/settings.h"
#include "discovery/survey.h"
#include "host/event_loop.h"
#include "link/sockets.h"

namespace yuba::discovery {

// Tells the probes and calls of one discovery from anything else. It is sent in the clear, and guards only zeros.
using Ticket = std::array<uint64_t, 2>;

// An address that another host has reported, to be reached through one of our attachments.
struct Target {
    size_t attachment;
    host::IpAddress address;
    uint16_t port;
};

// One host's part in discovery. It sends nothing but to the targets that it is given.
class Prober {
public:
    Prober(const Settings& settings, const Ticket& ticket, size_t host);
    Prober(const Prober&) = delete;
    Prober& operator=(const Prober&) = delete;
    ~Prober();

    [[nodiscard]] uint16_t port() const { return listener_.port; }
    [[nodiscard]] const std::vector<Attachment>& attachments() const { return attachments_; }

    void probe(const std::vector<Target>& targets) const;
    // The probes that have come in since the last call.
    [[nodiscard]] std::vector<Contact> heard() const;
    // The bits a second that the target can send us, headers included; 0 if it cannot be called.
    [[nodiscard]] double measure(const Target& target) const;

private:
    void serve_caller();

    Ticket ticket_;
    size_t host_;
    std::vector<Attachment> attachments_;
    link::TcpListener listener_;
    std::vector<Descriptor> sockets_;  // for the probes of each attachment
    host::EventLoop server_;
    host::EventLoop::Watch watch_;
};

}  // namespace yuba::discovery
