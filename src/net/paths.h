#pragma once

#include <deque>

#include "net/junction.h"
#include "net/striping.h"

namespace yuba::net {

// All paths of one stream: opens them as they are needed, notices when one fails, finds others, and tries the failed
// ones again. The regular paths serve while any of them works, then detours, then the last resort.
class Paths {
public:
    class Owner {
    public:
        // The way's first trunk, whose events the owner passes on from now.
        virtual Trunk& enlist(const Way& way) = 0;
        virtual void on_failed(const Path& path) = 0;
        // It had failed, and still says how.
        virtual void on_mended(const Path& path) = 0;

    protected:
        ~Owner() = default;
    };

    // The peer's address may be completed later.
    Paths(Junction& junction, const Atlas& atlas, const link::Address& peer, Duration patience, Owner& owner);

    // Begins to open the quickest path.
    void start() { regroup(); }
    // An open one, if there is any.
    [[nodiscard]] Path* any_open();
    // Whether a kernel would notice if the peer were gone.
    [[nodiscard]] bool has_direct_connection() const;

    // What went missing and has not been acknowledged since, or nothing.
    [[nodiscard]] Range next_repeat();
    [[nodiscard]] bool has_repeats() const { return !repeats_.empty(); }
    // A frugal packet takes a roundabout path only if no other serves.
    Choice choose(size_t run, size_t backlog, bool is_frugal);
    void send(const Choice& choice, std::span<const iovec> payload);

    void on_acknowledged(uint64_t offset);
    // Both throw a ProtocolError.
    void on_echo(const PacketHeader& answer);
    void on_bounce(const PacketHeader& bounce);
    void on_opened(const Trunk& trunk);
    void on_closed(const Trunk& trunk);
    // Returns whether it needs another.
    bool tick(Duration elapsed);

    // Whether every path has failed for so long that the peer counts as lost.
    [[nodiscard]] bool is_hopeless(bool peer_has_answered) const;
    [[nodiscard]] std::string describe_failures() const;

private:
    void add(std::vector<Way> ways, Path::Tier tier);
    Path& numbered(uint16_t number);
    void regroup();
    void gather_serving();
    void add_detours();
    void look_for_cleared_paths();
    void try_out(Path& path);
    void set_state(Path& path, Path::State state);
    void fail(Path& path, size_t hop, Failure failure);
    bool tick(Path& path, Duration elapsed);

    Junction& junction_;
    const Atlas& atlas_;
    const link::Address& peer_;
    const Duration patience_;
    Owner& owner_;

    std::deque<Path> paths_;       // the last resort comes first
    std::vector<Path*> serving_;   // those to choose from
    std::vector<Path*> straight_;  // those of them that are not roundabout
    Path::Tier tier_ = Path::Tier::regular;
    uint64_t acknowledged_ = 0;
    Repeats repeats_;
    topology::Faults avoided_;  // by the latest detours
    Time now_;                  // of the latest choice
    Duration idle_for_{};
    Duration cut_off_for_{};
};

}  // namespace yuba::net
