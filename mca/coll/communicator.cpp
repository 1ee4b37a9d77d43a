#include "coll/communicator.h"

#include <array>

#include "coll/messengers.h"
#include "common/wait.h"

namespace yuba::mca::coll {

using collective::Progress;

// A thread may come here from Open MPI's progress while another makes a blocking call.
const std::shared_ptr<collective::Group>& Communicator::group() {
    const std::scoped_lock lock(mutex_);
    if (group_) return group_;
    messenger_ = make_messenger(handle_);
    // Open MPI takes no notice if a collective of its own fails, so an error here could end in a hang.
    or_abort([this] { group_ = Process::get().group_of(handle_); });
    return group_;
}

void Communicator::open_blocking_channel() {
    const auto& ranks = group();
    blocking_ = std::make_unique<collective::Channel>(ranks, *messenger_, blocking);
}

int Communicator::wait_for_end() {
    collective::Channel& channel = *blocking_;
    // A round is mostly posted sooner than other transfers could be polled.
    constexpr unsigned looks_when_alone = 12;
    Progress progress = Progress::none;
    bool has_idled = false;
    const auto has_ended = [&] {
        do {
            looks_ = host::is_crowded() ? 1 : looks_when_alone;
            progress = channel.advance(looks_);
            if (progress != Progress::none && std::exchange(has_idled, false)) host::note_poll(true);
        } while (progress == Progress::some);
        if (progress != Progress::none) return true;
        has_idled = true;
        if (pml_endpoint() == nullptr) host::note_poll(false);
        return false;
    };
    wait_until(has_ended, [&](endpoint::Slumber& slumber) { channel.prepare(slumber); });
    return progress == Progress::finished ? MPI_SUCCESS : report(channel.failure());
}

collective::Queue& Communicator::nonblocking_queue(Sequence sequence) {
    std::unique_ptr<collective::Queue>& queue = nonblocking_[sequence];
    if (!ompi_mpi_thread_multiple && queue) return *queue;
    const auto& ranks = group();
    const std::scoped_lock lock(mutex_);
    if (!queue) queue = std::make_unique<collective::Queue>(ranks, *messenger_, first_nonblocking + int{sequence});
    return *queue;
}

// The lowest that is free on all ranks.
int Communicator::agree_on_channel_number() {
    const int channels = tag_count() / collective::tags_per_channel;
    for (int number = first_persistent; number < channels;) {
        {
            const std::scoped_lock lock(mutex_);
            for (auto used = persistent_numbers_.lower_bound(number);
                 used != persistent_numbers_.end() && *used == number; ++used)
                ++number;
        }
        std::array<int32_t, 2> bounds = {number, -number};
        const collective::Job greatest{{.collective = schedule::Collective::allreduce,
                                        .in_place = true,
                                        .bytes = sizeof bounds,
                                        .element_size = sizeof number},
                                       nullptr,
                                       reinterpret_cast<std::byte*>(bounds.data()),
                                       {find_kernel(Operator::max, Number::int32)}};
        if (run(greatest) != MPI_SUCCESS) throw Error("cannot set up a persistent collective on {}", handle_->c_name);
        number = bounds[0];
        if (number != -bounds[1] || number >= channels) continue;
        const std::scoped_lock lock(mutex_);
        persistent_numbers_.insert(number);
        return number;
    }
    throw Error("{} has too many persistent collectives: this pml's tags allow {}", handle_->c_name,
                channels - first_persistent);
}

Communicator::OwnQueue::OwnQueue(Communicator& communicator)
    : communicator_(communicator),
      number_(communicator.agree_on_channel_number()),
      queue_(communicator.group(), *communicator.messenger_, number_) {}

Communicator::OwnQueue::~OwnQueue() {
    const std::scoped_lock lock(communicator_.mutex_);
    communicator_.persistent_numbers_.erase(number_);
}

int Communicator::report(const std::exception_ptr& failure) noexcept {
    const bool is_news = !has_reported_.exchange(true);
    return entry_point([&] {
        try {
            std::rethrow_exception(failure);
        } catch (const collective::LostRank& lost) {
            if (is_news) {
                log("a collective on {} cannot go on without {}", handle_->c_name,
                    name_of(*ompi_comm_peer_lookup(handle_, lost.rank)));
            }
        } catch (const collective::LengthMismatch& mismatch) {
            if (is_news) log("in a collective on {}, {}", handle_->c_name, mismatch.what());
            return MPI_ERR_TRUNCATE;
        } catch (const std::exception& error) {
            if (is_news) log_line(error.what());
        }
        return MPI_ERR_OTHER;
    });
}

}  // namespace yuba::mca::coll
