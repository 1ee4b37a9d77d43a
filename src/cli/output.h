#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace yuba::cli {

void print(const std::string& text);
void complain(std::string_view problem);

// "1 hop", "2 hops"
std::string counted(uint64_t count, std::string_view noun);

using Row = std::vector<std::string>;

// Indented, and flush left up to the column `first_figure`, from which on it is flush right.
std::string table(const std::vector<Row>& rows, size_t first_figure = SIZE_MAX);

}  // namespace yuba::cli
