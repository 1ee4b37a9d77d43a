#pragma once

#include <array>

#include "net/packet.h"

namespace yuba::relay {

// What a relay lends to its senders. Each virtual network of each trunk always has net::least_credit, so none can
// starve another. The rest comes from one pool, and goes to those whom their credit holds back.
class CreditPool {
public:
    static constexpr size_t capacity = 8 * 1024 * 1024;

    // One virtual network of one trunk.
    struct Account {
        size_t extra = 0;  // from the pool
        size_t spent = 0;  // on packets that have come, and not yet been credited again
        size_t owed = 0;
    };

    // These two throw a ProtocolError.
    static void spend(Account& account, size_t cost);
    void take_back(Account& account, size_t surplus);
    // A packet has left. Returns the credit to send now, if that is worth a packet.
    size_t release(Account& account, size_t cost, bool deserves_more);
    void close(Account& account);

    [[nodiscard]] size_t lent() const { return lent_; }

private:
    void set_extra(Account& account, size_t extra);

    size_t lent_ = 0;
    size_t borrowers_ = 0;
};

}  // namespace yuba::relay
