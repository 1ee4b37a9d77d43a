#pragma once

#include <string>
#include <string_view>

#include "topology/fabric.h"

namespace yuba::cli {

// Throws as soon as the file proves longer than `limit`.
std::string read_input_file(const std::string& path, size_t limit);

topology::Fabric read_fabric_file(const std::string& path);

// Throws now, before long work, if the file could not be written. It leaves the file as it is.
void check_output_file(const std::string& path);

void write_output_file(const std::string& path, std::string_view text);

}  // namespace yuba::cli
