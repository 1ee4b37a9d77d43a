#pragma once

#include <list>
#include <mutex>

#include "stall/report.h"

namespace yuba::stall {

// What the watch needs to know of a communicator.
class Roster {
public:
    [[nodiscard]] virtual Name name() const = 0;
    // Of its members; negative for those of other jobs. Only from within Watch::look.
    [[nodiscard]] virtual std::vector<int> job_ranks() const = 0;

protected:
    ~Roster() = default;
};

// One rank's part in finding a stall and reporting it once. It does no I/O, and any thread may call it.
//
// A rank that has waited too long asks all others of the job. The question tells them that their present calls are
// taken care of, and higher ranks wait a little longer, so mostly only one asks. Of several who ask at once the lowest
// reports, and nobody does while an earlier reporter is still held up.
class Watch {
public:
    using Duration = std::chrono::milliseconds;

    struct Account {
        Account(Identity identity, const Roster& roster) : identity(identity), roster(&roster) {}

        Ledger ledger;
        // The rest is the watch's.
        Identity identity;
        const Roster* roster;  // null once closed
        uint64_t watched_call = 0;
        Duration waited{};
        uint64_t explained_call = 0;
        uint64_t reported_call = 0;
    };
    using Handle = std::list<Account>::iterator;

    // `patience` is the time in a call before it asks, and `answer_time` that before it counts a rank as silent.
    Watch(int rank, int ranks, Duration patience, Duration answer_time);

    Handle open(Identity identity, const Roster& roster);
    void close(Handle account);

    // At intervals while the rank is in MPI. Returns a question if one is to go to every other rank of the job.
    std::optional<Question> look(Duration elapsed);
    Answer answer(int asker, const Question& question);
    void note(int rank, const Answer& answer);
    // The report, once, if it is due and falls to this rank.
    std::optional<std::string> take_report();

private:
    struct Inquiry {
        Question question;
        Findings findings;
        std::vector<Answer> answers;  // by rank in the job
        int awaited = 0;
        Duration lasted{};
        bool has_yielded = false;
    };

    Question begin_inquiry(Account& stalled);
    [[nodiscard]] Answer state(const Question& question) const;
    [[nodiscard]] bool has_reported(Identity asked_about) const;
    [[nodiscard]] uint64_t calls_entered() const;
    void count_all_as_explained();

    const int rank_;
    const int ranks_;
    const Duration patience_;
    const Duration answer_time_;

    std::mutex mutex_;
    std::list<Account> open_;
    std::list<Account> closed_;  // the latest first, for ranks that still wait in what this one has left
    std::optional<Inquiry> inquiry_;
    uint64_t inquiries_ = 0;
    uint64_t calls_when_asking_ = 0;
};

}  // namespace yuba::stall
