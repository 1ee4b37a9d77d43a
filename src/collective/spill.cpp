#include "collective/spill.h"

#include <algorithm>

namespace yuba::collective {

void Spill::send(uint64_t round, std::span<const std::byte> bytes, std::span<const int> ranks) {
    Parcel& parcel = outgoing_.emplace_back(Parcel{round, {bytes.begin(), bytes.end()}, {}});
    for (const int rank : ranks) parcel.sends.emplace_back().send(messenger_, rank, tag_, parcel.bytes);
}

bool Spill::has_sent_all_before(uint64_t round) {
    const auto has_finished = [&](Transfer& send) { return send.has_finished(messenger_); };
    while (!outgoing_.empty() && outgoing_.front().round < round) {
        if (!std::ranges::all_of(outgoing_.front().sends, has_finished)) return false;
        outgoing_.pop_front();
    }
    return true;
}

std::byte* Spill::receive(int rank, size_t size) {
    if (!incoming_.has_started()) {
        landing_.resize(std::max<size_t>(size, 1));
        incoming_.receive(messenger_, rank, tag_, {landing_.data(), size});
    }
    if (!incoming_.has_finished(messenger_)) return nullptr;
    incoming_ = {};
    return landing_.data();
}

bool Spill::wind_down() {
    bool is_quiet = incoming_.wind_down(messenger_);
    for (Parcel& parcel : outgoing_) {
        for (Transfer& send : parcel.sends) is_quiet &= send.wind_down(messenger_);
    }
    return is_quiet;
}

}  // namespace yuba::collective
