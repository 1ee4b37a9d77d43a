#include "options.h"

#include <charconv>
#include <stdexcept>
#include <string>

namespace yuba::himeno {
namespace {

[[noreturn]] void reject(std::string_view word, std::string_view expected) {
    throw std::invalid_argument("expected " + std::string(expected) + ", not \"" + std::string(word) + '"');
}

Triple parse_size(std::string_view word) {
    int side = 32;
    for (const std::string_view name : {"XS", "S", "M", "L", "XL"}) {
        if (word == name) return {side, side, 2 * side};
        side *= 2;
    }
    reject(word, "a size of XS, S, M, L or XL");
}

int parse_sweeps(std::string_view word) {
    int sweeps = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), sweeps);
    if (error != std::errc() || end != word.end() || sweeps < 1) reject(word, "a number of sweeps from 1 up");
    return sweeps;
}

}  // namespace

Options parse_options(std::span<char* const> arguments) {
    Options options;
    options.grid = parse_size("S");
    for (size_t next = 0; next < arguments.size();) {
        const auto take = [&] { return std::string_view(next < arguments.size() ? arguments[next++] : ""); };
        const std::string_view option = take();
        if (option == "--size") {
            options.grid = parse_size(take());
        } else if (option == "--sweeps") {
            options.sweeps = parse_sweeps(take());
        } else if (option == "--help" || option == "-h") {
            options.help = true;
        } else {
            reject(option, "--size, --sweeps or --help");
        }
    }
    return options;
}

}  // namespace yuba::himeno
