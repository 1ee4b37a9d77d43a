#include "cli/output.h"

#include <fmt/core.h>

#include <cstdio>

#include "base/error.h"

namespace yuba::cli {

void print(const std::string& text) {
    fmt::print("{}", text);
    checked(std::fflush(stdout), "write to standard output");
}

void complain(std::string_view problem) { fmt::print(stderr, "yuba: {}\n", problem); }

std::string counted(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string table(const std::vector<Row>& rows, size_t first_figure) {
    std::vector<size_t> widths(rows.front().size());
    for (const Row& row : rows) {
        for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
    }
    std::string text;
    for (const Row& row : rows) {
        for (size_t i = 0; i < row.size(); ++i) {
            text += fmt::format(fmt::runtime(i < first_figure ? "  {:<{}}" : "  {:>{}}"), row[i], widths[i]);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

}  // namespace yuba::cli
