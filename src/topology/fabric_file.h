#pragma once

#include <string>
#include <string_view>

#include "topology/fabric.h"

// The TOML form of a fabric, which docs/fabrics.md describes.
namespace yuba::topology {

inline constexpr int fabric_file_version = 1;
inline constexpr size_t max_fabric_file_bytes = size_t{16} << 20;

// An error begins with "`source`:LINE:COLUMN: ".
Fabric parse_fabric(std::string_view text, std::string_view source);

// Parsing the result gives the same fabric, with the same node, port and switch numbers.
std::string print_fabric(const Fabric& fabric);

}  // namespace yuba::topology
