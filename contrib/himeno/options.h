#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "block.h"

namespace yuba::himeno {

inline constexpr std::string_view usage = R"(Usage: yuba-himeno [--size XS|S|M|L|XL] [--sweeps N]

Himeno's benchmark: Jacobi sweeps of a pressure Poisson equation, on any MPI and any number of ranks.

  --size SIZE   the grid, from XS (32x32x64) to XL (512x512x1024, 14 GiB in all); the default is S
  --sweeps N    run exactly N sweeps, instead of about three seconds' worth
  --help        show this text
)";

struct Options {
    Triple grid{};
    std::optional<int> sweeps;
    bool help = false;
};

// Throws std::invalid_argument with a text for the user.
Options parse_options(std::span<char* const> arguments);

}  // namespace yuba::himeno
