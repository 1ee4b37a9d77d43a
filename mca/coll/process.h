#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "collective/agenda.h"
#include "common/open_mpi.h"

namespace yuba::mca::coll {

// What the collectives of all communicators share.
class Process {
public:
    // In MPI_Init, while this process's card can still be published.
    static void open(const Settings& settings);
    static void close();
    static Process& get() { return *instance; }

    [[nodiscard]] const Settings& settings() const { return settings_; }
    // Asks the launcher, but no other rank. Throws an Error if a rank lacks coll/yuba or has other settings for it.
    std::shared_ptr<collective::Group> group_of(ompi_communicator_t* communicator);
    // From its first use on, Open MPI's progress advances it.
    collective::Agenda& agenda();

private:
    using Name = std::pair<uint32_t, uint32_t>;

    explicit Process(const Settings& settings) : settings_(settings), pool_(settings) {}
    collective::Card card_of(ompi_communicator_t* communicator, int rank, Name name);
    static int progress() noexcept;

    // Not destroyed at exit, where a forked child would wait for the pool's thread.
    static inline Process* instance = nullptr;

    const Settings settings_;
    collective::Pool pool_;
    std::atomic<bool> has_agenda_ = false;
    std::unique_ptr<collective::Agenda> agenda_;

    std::mutex mutex_;
    std::map<Name, collective::Card> cards_;
    std::map<std::vector<Name>, std::weak_ptr<collective::Group>> groups_;
    std::deque<std::shared_ptr<collective::Group>> latest_groups_;  // kept for communicators that come and go
};

}  // namespace yuba::mca::coll
