#include "coll/process.h"

#include <bit>
#include <cstring>

#include "common/agreement.h"
#include "common/engine.h"
#include "common/modex.h"
#include "host/idle.h"

namespace yuba::mca::coll {
namespace {

constexpr std::string_view card_name = "card";
constexpr size_t kept_groups = 8;

}  // namespace

void Process::open(const Settings& settings) {
    instance = new Process(settings);
    const collective::Card card = collective::Card::draw(instance->pool_);
    publish(card_name, {reinterpret_cast<const char*>(&card), sizeof card});
    const opal_process_name_t name = OPAL_PROC_MY_NAME;  // Open MPI 5 has no ompi_proc_local() yet
    instance->cards_.emplace(Name{name.jobid, name.vpid}, card);
}

void Process::close() {
    if (instance != nullptr && instance->agenda_) opal_progress_unregister(progress);
    delete std::exchange(instance, nullptr);
}

// Other jobs come and go, so their cards are not kept.
collective::Card Process::card_of(ompi_communicator_t* communicator, int rank, Name name) {
    if (const auto known = cards_.find(name); known != cards_.end()) return known->second;
    ompi_proc_t& process = *ompi_comm_peer_lookup(communicator, rank);
    const bool is_in_our_job = name.first == ompi_proc_local()->super.proc_name.jobid;
    if (!is_in_our_job) require_same_terms("coll", process);
    const std::optional<std::string> bytes = look_up(process, card_name);
    if (!bytes || bytes->size() != sizeof(collective::Card)) throw Error("{} does not run coll/yuba", name_of(process));
    collective::Card card{};
    std::memcpy(static_cast<void*>(&card), bytes->data(), sizeof card);
    if (is_in_our_job) cards_.emplace(name, card);
    return card;
}

std::shared_ptr<collective::Group> Process::group_of(ompi_communicator_t* communicator) {
    std::vector<Name> names(ompi_comm_size(communicator));
    for (int rank = 0; rank < std::ssize(names); ++rank) {
        const opal_process_name_t name = ompi_group_get_proc_name(communicator->c_local_group, rank);
        names[rank] = {name.jobid, name.vpid};
    }
    const std::scoped_lock lock(mutex_);
    if (const auto known = groups_.find(names); known != groups_.end()) {
        if (std::shared_ptr<collective::Group> group = known->second.lock()) return group;
    }

    std::vector<collective::Card> cards;
    cards.reserve(names.size());
    for (int rank = 0; rank < std::ssize(names); ++rank) cards.push_back(card_of(communicator, rank, names[rank]));
    auto group = std::make_shared<collective::Group>(pool_, settings_, cards, ompi_comm_rank(communicator));
    // Looking each time the number doubles keeps the cost of a call constant.
    if (std::has_single_bit(groups_.size()))
        std::erase_if(groups_, [](const auto& entry) { return entry.second.expired(); });
    groups_[std::move(names)] = group;
    if (latest_groups_.size() == kept_groups) latest_groups_.pop_front();
    return latest_groups_.emplace_back(std::move(group));
}

collective::Agenda& Process::agenda() {
    if (!has_agenda_.load(std::memory_order_acquire)) [[unlikely]] {
        const std::scoped_lock lock(mutex_);
        if (!agenda_) agenda_ = std::make_unique<collective::Agenda>(pml_endpoint());
        opal_progress_register(progress);
        has_agenda_ = true;
    }
    return *agenda_;
}

int Process::progress() noexcept {
    collective::Agenda& agenda = *instance->agenda_;
    if (agenda.is_empty()) return 0;
    const bool moved = agenda.progress();
    // Another pml would not yield a core that the awaited rank needs.
    if (moved || pml_endpoint() == nullptr) host::note_poll(moved);
    return moved ? 1 : 0;
}

}  // namespace yuba::mca::coll
