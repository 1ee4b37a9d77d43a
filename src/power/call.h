#pragma once

#include <poll.h>

#include <optional>
#include <vector>

#include "power/channel.h"

namespace yuba::power {

// One attempt to put a request to a host's agent. It never blocks.
//
// The host's kernel takes or refuses the connection however busy it is, so silence means sleep.
class Call {
public:
    // Tries the addresses in turn; there must be one. `config` and `key` must outlive it.
    Call(const Config& config, const Key& key, std::vector<host::IpAddress> addresses, Request request);

    // `advance` is due when these events happen, and at the deadline.
    [[nodiscard]] pollfd events() const;
    [[nodiscard]] Time deadline() const { return deadline_; }
    // Returns the answer when there is one, once. A hold then lasts as long as this object.
    std::optional<Answer> advance();

private:
    enum class Stage { dialling, awaiting_challenge, awaiting_reply };

    void dial();
    std::optional<Answer> converse();
    std::optional<Answer> try_next_address();

    const Config& config_;
    const Key& key_;
    std::vector<host::IpAddress> addresses_;
    Request request_;
    size_t address_ = 0;
    Stage stage_ = Stage::dialling;
    Time deadline_{};
    std::optional<Channel> channel_;
    bool was_refused_ = false;
};

}  // namespace yuba::power
