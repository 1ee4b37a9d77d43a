#include "rehearsal.h"

#include <algorithm>
#include <list>
#include <memory>
#include <optional>

#include "base/error.h"

namespace yuba::test {
namespace {

using schedule::Action;
using schedule::Region;
using schedule::Shelf;
using schedule::Space;
using schedule::Step;

void require(bool holds, const char* otherwise) {
    if (!holds) throw Error("{}", otherwise);
}

size_t room_on(Shelf shelf) {
    constexpr std::array rooms = {schedule::stamp_line_capacity, schedule::notice_capacity, schedule::piece_capacity,
                                  SIZE_MAX};
    return rooms.at(static_cast<size_t>(shelf));
}

bool overlap(Region one, Region other) {
    return one.space == other.space && one.offset < other.offset + static_cast<ptrdiff_t>(other.size) &&
           other.offset < one.offset + static_cast<ptrdiff_t>(one.size) && one.size != 0 && other.size != 0;
}

class Rehearsal {
public:
    Rehearsal(std::span<Actor> actors, Algebra& algebra) : algebra_(algebra) {
        for (Actor& actor : actors) {
            Rank& rank = ranks_.emplace_back(Rank{actor, static_cast<int>(ranks_.size())});
            rank.transfers.resize(actor.plan.transfers);
            rank.pasts.assign(actor.plan.lanes.size(), {Past{RankSet().set(rank.number)}});
            for (const Region& region : actor.writable) rank.is_writable.assign(region, true);
            rank.is_writable.assign({Space::scratch, 0, actor.plan.scratch_size}, true);
            require(actor.plan.rounds == actors[actor.members.front()].plan.rounds, "a host disagrees on its rounds");
        }
    }

    void run() {
        // To and fro, so that chains in either direction take few sweeps.
        for (bool moved = true, goes_up = true; moved; goes_up = !goes_up) {
            moved = false;
            for (size_t index = 0; index < ranks_.size(); ++index) {
                moved |= advance(ranks_[goes_up ? index : ranks_.size() - 1 - index]);
            }
        }
        for (const Rank& rank : ranks_) {
            if (!rank.has_ended) throw Error("deadlock: rank {} never ends", rank.number);
        }
        for (const auto& [ends, parcels] : parcels_) require(parcels.empty(), "a parcel is never fetched");
    }

private:
    struct Transfer {
        const Step* step = nullptr;
        Past past{};
        bool has_finished = false;
    };
    struct Parcel {
        const Step* step;
        std::shared_ptr<const Symbols> symbols;
    };
    struct Rank {
        Actor& actor;
        int number;
        std::vector<std::vector<Past>> pasts{};  // by lane, before each step so far and the next
        std::vector<Transfer> transfers{};
        ByteRuns<bool> is_writable{};
        std::map<uint32_t, Past> posts{};
        std::optional<uint32_t> open_round{};
        std::vector<Region> laid_out{};  // in that round
        uint32_t released = 0;
        std::optional<uint32_t> fetched_round{};
        size_t fetched_size = 0;
        bool has_ended = false;

        [[nodiscard]] size_t next_step(size_t lane) const { return pasts[lane].size() - 1; }
    };
    // The transfers that wait for their match, from one rank to another on a strand.
    struct Channel {
        std::list<Transfer*> sends;
        std::list<Transfer*> receives;
    };

    bool advance(Rank& rank) {
        if (rank.has_ended) return false;
        const schedule::Plan& plan = rank.actor.plan;
        bool moved = false;
        bool is_through = true;
        for (size_t lane = 0; lane < plan.lanes.size(); ++lane) {
            for (size_t next = rank.next_step(lane); next < plan.lanes[lane].size(); ++next) {
                Past past = rank.pasts[lane].back();
                try {
                    if (!try_step(rank, plan.lanes[lane][next], past)) break;
                } catch (const Error& error) {
                    throw Error("{} (rank {}, lane {}, step {})", error.what(), rank.number, lane, next);
                }
                rank.pasts[lane].push_back(past);
                moved = true;
            }
            is_through &= rank.next_step(lane) == plan.lanes[lane].size();
        }
        if (!is_through || !std::ranges::all_of(rank.transfers, &Transfer::has_finished)) return moved;
        for (const std::vector<Past>& lane : rank.pasts) rank.actor.end.join(lane.back());
        for (const Transfer& transfer : rank.transfers) rank.actor.end.join(transfer.past);
        rank.released = plan.rounds;
        return rank.has_ended = true;
    }

    static Symbols read(Rank& rank, Region region) {
        if (region.space == Space::shared && region.size != 0) {
            require(rank.fetched_round >= rank.released, "a released parcel is read");
            require(region.offset + region.size <= rank.fetched_size, "more than a parcel is read");
        }
        return rank.actor.memory.read(region);
    }

    static void write(Rank& rank, Region region, const Symbols& symbols) {
        rank.is_writable.visit(region, [](ptrdiff_t, size_t, bool is) { require(is, "foreign bytes are written"); });
        rank.actor.memory.write(region, symbols);
    }

    Symbols exact_sum(Rank& rank, Region vectors, size_t count, size_t size) {
        require(vectors.size == count * size, "the vectors are miscounted");
        Symbols total = algebra_.widen(read(rank, vectors.part(0, size)));
        for (size_t start = size; start < vectors.size; start += size) {
            total = algebra_.combine(total, algebra_.widen(read(rank, vectors.part(start, size))));
        }
        return algebra_.round(total);
    }

    Symbols compute(Rank& rank, const Step& step) {
        for (const Region& source : {step.first, step.second}) {
            const bool may_be_same = step.action == Action::combine && source == step.target;
            require(may_be_same || step.action == Action::sum || !overlap(source, step.target), "regions overlap");
        }
        switch (step.action) {
            case Action::combine: return algebra_.combine(read(rank, step.first), read(rank, step.second));
            case Action::widen: return algebra_.widen(read(rank, step.first));
            case Action::round: return algebra_.round(read(rank, step.first));
            case Action::sum: return exact_sum(rank, step.first, step.number, step.target.size);
            default: return read(rank, step.first);
        }
    }

    void start_transfer(Rank& rank, const Step& step, const Past& past) {
        require(std::ranges::binary_search(rank.actor.plan.peers, step.peer), "a peer is not listed");
        require(step.strand < schedule::max_strands, "there is no such strand");
        const bool sends = step.action == Action::send;
        Rank& sender = sends ? rank : ranks_.at(step.peer);
        Rank& receiver = sends ? ranks_.at(step.peer) : rank;
        Channel& channel = channels_[{sender.number, receiver.number, step.strand}];
        (sends ? channel.sends : channel.receives).push_back(&(rank.transfers[step.number] = {&step, past}));
        if (channel.sends.empty() || channel.receives.empty()) return;

        Transfer& send = *channel.sends.front();
        Transfer& receive = *channel.receives.front();
        channel.sends.pop_front();
        channel.receives.pop_front();
        require(send.step->first.size == receive.step->target.size, "a message and its receive differ in size");
        write(receiver, receive.step->target, read(sender, send.step->first));
        // A send may also finish before its receive starts, so it learns nothing.
        receive.past.join({send.past.begun, send.past.messages + 1});
        send.has_finished = receive.has_finished = true;
    }

    bool try_sharing(Rank& rank, const Step& step, const Past& past) {
        const Actor& actor = rank.actor;
        if (step.opens_round) {
            const auto holds_slot = [&](int member) {
                return ranks_[member].released + schedule::round_slots <= step.number;
            };
            if (std::ranges::any_of(actor.members, holds_slot)) return false;
            require(!rank.open_round && rank.posts.lower_bound(step.number) == rank.posts.end(), "rounds do not rise");
            rank.open_round = step.number;
            rank.laid_out.clear();
        }
        require(rank.open_round == step.number && step.number < actor.plan.rounds, "a round is not open");
        require(step.target.offset + step.target.size <= room_on(step.shelf), "a parcel does not fit its shelf");
        require(step.shelf != Shelf::stage || actor.plan.needs_stage, "the stage is not asked for");
        require(std::ranges::none_of(rank.laid_out, [&](Region other) { return overlap(other, step.target); }),
                "parcels overlap");
        rank.laid_out.push_back(step.target);
        const auto symbols = std::make_shared<const Symbols>(read(rank, step.first));
        for (const int member : actor.plan.audiences.at(step.peer)) {
            parcels_[{rank.number, actor.members.at(member)}].push_back({&step, symbols});
        }
        if (step.posts_round) {
            rank.posts[step.number] = past;
            rank.open_round.reset();
        }
        return true;
    }

    bool try_fetching(Rank& rank, const Step& step, Past& past) {
        require(step.number >= rank.released, "a released round is fetched");
        const Rank& owner = ranks_[rank.actor.members.at(step.peer)];
        const auto post = owner.posts.find(step.number);
        if (post == owner.posts.end()) return false;
        std::list<Parcel>& parcels = parcels_[{owner.number, rank.number}];
        require(!parcels.empty(), "what is fetched was not shared with this member");
        const Step& shared = *parcels.front().step;
        require(shared.number == step.number && shared.shelf == step.shelf && shared.target == step.first,
                "what is fetched is not the next parcel");
        rank.actor.memory.write({Space::shared, 0, step.first.size}, *parcels.front().symbols);
        parcels.pop_front();
        rank.fetched_round = step.number;
        rank.fetched_size = step.first.size;
        past.join(post->second);
        return true;
    }

    bool try_step(Rank& rank, const Step& step, Past& past) {
        switch (step.action) {
            case Action::send:
            case Action::receive: start_transfer(rank, step, past); return true;
            case Action::await_transfer:
                if (!rank.transfers[step.number].has_finished) return false;
                past.join(rank.transfers[step.number].past);
                return true;
            case Action::await_step:
                if (rank.next_step(step.peer) <= step.number) return false;
                past.join(rank.pasts[step.peer][step.number + 1]);
                return true;
            case Action::share: return try_sharing(rank, step, past);
            case Action::fetch: return try_fetching(rank, step, past);
            case Action::release:
                require(step.number >= rank.released && step.number <= rank.actor.plan.rounds, "a release goes astray");
                rank.released = step.number;
                return true;
            default: write(rank, step.target, compute(rank, step)); return true;
        }
    }

    Algebra& algebra_;
    std::vector<Rank> ranks_;
    std::map<std::tuple<int, int, int>, Channel> channels_;
    std::map<std::pair<int, int>, std::list<Parcel>> parcels_;  // not yet fetched, by owner and reader
};

}  // namespace

void rehearse(std::span<Actor> actors, Algebra& algebra) { Rehearsal(actors, algebra).run(); }

}  // namespace yuba::test
