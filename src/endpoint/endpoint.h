#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/settings.h"
#include "endpoint/access.h"
#include "endpoint/operation.h"
#include "link/address.h"

namespace yuba::endpoint {

class Errand;

enum class Threading { one_at_a_time, concurrent };

// A message taken out of matching, which only `receive(Message&, ...)` can get.
struct Claim {
    Message* message;
    Arrival arrival;
};

// Reliable, key-matched messages to and from any number of peers, on this host and others. Messages from one peer
// match in the order sent, and receives in the order posted. Nothing here blocks but `close`.
class Endpoint {
public:
    // Throws an Error that says what is missing, such as a free port.
    Endpoint(const Settings& settings, Threading threading);
    ~Endpoint();

    [[nodiscard]] const link::Address& address() const;
    [[nodiscard]] const Settings& settings() const;

    // The same object for the same address, valid as long as the endpoint. It is connected on first use.
    // Errors call it `name`, if one is given.
    Peer& peer(const link::Address& address, const std::string& name = {});
    [[nodiscard]] static bool is_local(const Peer& peer);

    // Sends at once, if the message is small and nothing stands in its way. If not, does nothing: use `send`.
    [[nodiscard]] bool try_send(Peer& peer, const Envelope& envelope, std::span<const std::byte> bytes);

    // These three return true if the operation has finished already; then its on_finished is not called.
    [[nodiscard]] bool send(Send& send);
    [[nodiscard]] bool receive(Receive& receive);
    [[nodiscard]] bool receive(Message& claimed, Receive& receive);

    // Both look only at what `progress` has brought in. A lost source with nothing left is for `is_lost` to tell.
    std::optional<Arrival> probe(const Pattern& pattern);
    std::optional<Claim> claim(const Pattern& pattern);
    bool is_lost(const Peer& peer);

    // If the receive is still unmatched, it finishes as cancelled.
    void cancel(Receive& receive);

    // Lets peers reach the region under a key of the caller's choice, which several regions may share. Returns false
    // if its addresses overlap those of another under that key.
    [[nodiscard]] bool expose(uint64_t key, const Region& region);
    // Takes back the region that starts at `address`. From now on the endpoint touches neither its memory nor its
    // watcher: an access that is under way is refused, though a write may have changed a part.
    void conceal(uint64_t key, uint64_t address);

    // Starts a write, or an update without comparands or result, of up to `max_immediate_size` bytes, as if until
    // `reusable`. If anything stands in its way, does nothing: use `access`.
    [[nodiscard]] bool try_access(Peer& peer, const Intent& intent, std::span<const std::byte> bytes);
    // Returns like `send`. Throws an Error if the access breaks a rule of access.h.
    [[nodiscard]] bool access(Access& access);

    // Once `detach` has returned, the background thread is not in the errand and will not call it again.
    void attach(Errand& errand);
    void detach(Errand& errand);
    // An errand's `has_work` has come to hold. It is taken up once the application has stayed away for 2 to 4 ms.
    void note_errand();
    // Has each thread that sleeps in a wait look again, and prepare anew. With none asleep it costs next to nothing.
    void rouse_sleepers();

    // Moves what can be moved and calls on_finished of what has finished. Returns whether anything happened.
    bool progress();

    // Waits until the peers hold all that was sent, or are gone, or the peer timeout passes. Every operation still
    // open then finishes as cancelled. No other call may follow.
    void close();

private:
    friend class Slumber;
    class Engine;
    std::unique_ptr<Engine> engine_;
};

}  // namespace yuba::endpoint
