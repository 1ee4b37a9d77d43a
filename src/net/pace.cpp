#include "net/pace.h"

#include "base/error.h"
#include "net/packet.h"

namespace yuba::net {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double guessed_rate = 1e9;
constexpr double weight_of_guess = 16 * 1024;
constexpr double weight_of_declaration = 256 * 1024;
constexpr double fading = 0.8;
constexpr double optimism = 0.995;

// A path is given this much work in advance: enough to bridge a pause of either end, or of a relay.
constexpr double horizon = 8e-3;
constexpr size_t first_window = 64 * 1024;
constexpr double time_of_packet = 3e-3;
constexpr double min_packet = 2 * 1024;

constexpr double time_in_relay = 25e-6;
// A shorter queue is no reason to take another path.
constexpr double harmless_queue = 100e-6;
constexpr size_t headers_on_wire = 128;

}  // namespace

Pace::Pace(double declared, size_t hops)
    : declared_(declared),
      hops_(hops),
      bytes_(declared != 0 ? weight_of_declaration : weight_of_guess),
      seconds_(bytes_ / (declared != 0 ? declared : guessed_rate)) {}

double Pace::rate() const { return declared_ != 0 ? std::min(bytes_ / seconds_, declared_) : bytes_ / seconds_; }

bool Pace::has_room() const {
    if (in_flight() < packet_size() * (hops_ + 1) && declared_ != 0) return true;
    // A guess earns trust as bytes arrive.
    if (declared_ == 0 && in_flight() >= first_window + landed_) return false;
    return static_cast<double>(in_flight()) < std::max(rate(), declared_) * horizon;
}

size_t Pace::packet_size() const {
    const double most = hops_ == 1 ? max_direct_payload * 4 / 5 : max_relayed_payload;
    return static_cast<size_t>(std::clamp(std::max(rate(), declared_) * time_of_packet, min_packet, most));
}

bool Pace::is_at_ease(Time now) const {
    return declared_ != 0 && in_flight() == 0 && Seconds(unechoed_until_ - now).count() < time_of_packet;
}

double Pace::crossing(size_t size) const {
    const double on_wires = static_cast<double>(size * hops_) / (declared_ != 0 ? declared_ : rate());
    return on_wires + static_cast<double>(hops_ - 1) * time_in_relay;
}

double Pace::arrival(size_t size, Time now) const {
    const double queue = std::max(static_cast<double>(in_flight()) / rate(), Seconds(unechoed_until_ - now).count());
    return std::max(queue - harmless_queue, 0.0) + crossing(size);
}

uint64_t Pace::note_sent(size_t size, Time now) {
    if (size != 0) samples_.push_back({sent_ + size, now, in_flight() + size * hops_});
    return sent_ += std::max<size_t>(size, 1);
}

void Pace::note_unechoed(size_t size, Time now) {
    const Seconds on_wire(static_cast<double>(size + headers_on_wire) / std::max(rate(), declared_));
    unechoed_until_ = std::max(unechoed_until_, now) + std::chrono::duration_cast<Duration>(on_wire);
}

uint64_t Pace::on_echo(uint32_t low_bits, Time now) {
    const uint32_t behind = static_cast<uint32_t>(sent_) - low_bits;
    if (behind > sent_) throw ProtocolError("it echoed a packet that was never sent");
    const uint64_t mark = sent_ - behind;
    landed_ = std::max(landed_, mark);
    for (; !samples_.empty() && samples_.front().mark <= mark; samples_.pop_front()) {
        const Sample& sample = samples_.front();
        if (sample.mark != mark) continue;
        round_trip_ += (now - sample.sent_at - round_trip_) / 4;
        bytes_ = bytes_ * fading + static_cast<double>(sample.load);
        seconds_ = seconds_ * fading + Seconds(now - sample.sent_at).count();
    }
    return mark;
}

void Pace::write_off() {
    landed_ = sent_;
    samples_.clear();
}

void Pace::note_passed_over() {
    if (in_flight() == 0 && rate() < (declared_ != 0 ? declared_ : 100 * guessed_rate)) seconds_ *= optimism;
}

}  // namespace yuba::net
