#include "relay/credit_pool.h"

#include "base/error.h"

namespace yuba::relay {
namespace {

constexpr size_t max_extra = 2 * 1024 * 1024;
// What is owed but not worth sending must leave the sender enough for any packet.
constexpr size_t share_worth_sending = 2;

size_t allowance(const CreditPool::Account& account) { return net::least_credit + account.extra; }

}  // namespace

void CreditPool::spend(Account& account, size_t cost) {
    account.spent += cost;
    if (account.spent > allowance(account)) throw ProtocolError("it sent more than its credit");
}

void CreditPool::take_back(Account& account, size_t surplus) {
    if (surplus > allowance(account) - account.spent) throw ProtocolError("it returned credit that it never had");
    // The account may have shrunk while the surplus was on its way.
    const size_t shortfall = surplus - std::min(surplus, account.extra);
    set_extra(account, account.extra - (surplus - shortfall));
    account.spent += shortfall;
    account.owed += shortfall;
}

size_t CreditPool::release(Account& account, size_t cost, bool deserves_more) {
    account.owed += cost;
    // One share is kept for the next to come.
    const size_t share = std::min(capacity / (borrowers_ + 1), max_extra);
    if (account.extra > share) {
        const size_t withheld = std::min(account.owed, account.extra - share);
        set_extra(account, account.extra - withheld);
        account.spent -= withheld;
        account.owed -= withheld;
    } else if (deserves_more) {
        const size_t added = std::min({cost, share - account.extra, capacity - lent_});
        set_extra(account, account.extra + added);
        account.spent += added;
        account.owed += added;
    }
    if (account.owed < allowance(account) / share_worth_sending) return 0;
    account.spent -= account.owed;
    return std::exchange(account.owed, 0);
}

void CreditPool::close(Account& account) {
    set_extra(account, 0);
    account = {};
}

void CreditPool::set_extra(Account& account, size_t extra) {
    borrowers_ = borrowers_ + (extra != 0 ? 1 : 0) - (account.extra != 0 ? 1 : 0);
    lent_ = lent_ + extra - account.extra;
    account.extra = extra;
}

}  // namespace yuba::relay
