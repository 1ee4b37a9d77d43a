#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <random>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/settings.h"
#include "error_of.h"

namespace yuba::test {

using Bytes = std::vector<std::byte>;

// Whether the program has a network namespace of its own.
inline bool has_private_network = false;

// For tests that open sockets, which must reach nothing outside the program.
class WithSockets : public testing::Test {
protected:
    void SetUp() override {
        if (!has_private_network) GTEST_SKIP() << "this needs root or user namespaces";
    }
};

class Random {
public:
    explicit Random(uint64_t seed) : engine_(seed) {}
    uint64_t bits() { return engine_(); }
    size_t below(size_t limit) { return engine_() % limit; }
    bool one_in(size_t chances) { return below(chances) == 0; }

    Bytes bytes(size_t size) {
        std::vector<uint64_t> words(size / sizeof(uint64_t) + 1);
        std::ranges::generate(words, std::ref(engine_));
        const auto* first = reinterpret_cast<const std::byte*>(words.data());
        return {first, first + size};
    }

private:
    std::mt19937_64 engine_;
};

// The defaults but for `values`, whatever the environment says.
inline Settings settings_with(const std::map<std::string, std::string>& values = {}) {
    return load_settings([&](const Setting& setting) -> std::optional<SettingValue> {
        const auto found = values.find(setting.name);
        if (found == values.end()) return std::nullopt;
        return SettingValue{found->second, found->first};
    });
}

// Turns a hang into a failure of the test that met it.
template <typename Condition>
void await(const char* what, Condition holds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    for (unsigned looks = 1; !holds(); ++looks) {
        if (looks % 64 != 0) continue;
        if (std::chrono::steady_clock::now() > deadline) throw Error("gave up waiting for {}", what);
        // Not a yield, which on a busy machine costs a whole time slice.
        std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
}

// Calls `body` with each index below `count`, all at once.
template <typename Body>
void on_threads(size_t count, Body body) {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (size_t index = 0; index < count; ++index) {
        threads.emplace_back([&body, index] { EXPECT_NO_THROW(body(index)); });
    }
}

}  // namespace yuba::test
