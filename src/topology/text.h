#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Small helpers for reading what users type. None depends on the locale.
namespace yuba::topology {

inline std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    }
    return lower;
}

inline std::string_view trimmed(std::string_view text, std::string_view margin = " \t") {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(margin)));
    return text.substr(0, text.find_last_not_of(margin) + 1);
}

// The pieces are trimmed, and empty ones kept.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (size_t start = 0; start <= text.size();) {
        const size_t end = std::min(text.find(separator, start), text.size());
        pieces.push_back(trimmed(text.substr(start, end - start)));
        start = end + 1;
    }
    return pieces;
}

// A number too large to hold comes back as the largest, so that it fails the caller's own limit.
inline std::optional<int64_t> whole_number(std::string_view text) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (end != text.end() || error == std::errc::invalid_argument) return std::nullopt;
    return error == std::errc::result_out_of_range ? INT64_MAX : number;
}

}  // namespace yuba::topology
