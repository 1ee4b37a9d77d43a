// Alters the greetings of a true handshake. Neither end may then take the other for someone else, or fail unforeseen.
#include "link/handshake.h"

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>

#include "base/error.h"

using yuba::link::Address;
using yuba::link::Greeting;
using yuba::link::Handshake;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
    static const std::array addresses{Address::create(1, 1000, {}), Address::create(2, 2000, {})};
    FuzzedDataProvider input(data, size);
    std::array ends{Handshake(addresses[0], addresses[1], 1), Handshake(addresses[1])};
    std::vector<Greeting> said{ends[0].hello()};
    try {
        for (size_t turn = 1; input.remaining_bytes() != 0 && turn < 8; ++turn) {
            // Any earlier greeting may be played back.
            Greeting greeting = said[said.size() - 1 - input.ConsumeIntegralInRange<size_t>(0, said.size() - 1)];
            for (int changes = input.ConsumeIntegralInRange(0, 3); changes != 0; --changes) {
                const auto place = input.ConsumeIntegralInRange<size_t>(0, sizeof greeting - 1);
                reinterpret_cast<uint8_t*>(&greeting)[place] = input.ConsumeIntegral<uint8_t>();
            }
            Handshake& end = ends[turn % 2];
            if (end.is_done()) break;
            if (const auto reply = end.answer(greeting)) said.push_back(*reply);
            if (end.is_proven() && end.peer().token != addresses[1 - turn % 2].token) std::abort();
        }
    } catch (const yuba::ProtocolError&) {
    }
    try {
        const std::vector<uint8_t> bytes = input.ConsumeBytes<uint8_t>(sizeof(Address));
        if (Address::parse(std::as_bytes(std::span(bytes))).describe().empty()) std::abort();
    } catch (const yuba::ProtocolError&) {
    }
    return 0;
}
