#include "cli/command.h"

#include <fmt/core.h>

#include <cstdio>
#include <vector>

#include "base/error.h"

namespace yuba::cli {
namespace {

std::vector<Registration::Add>& registered() {
    static std::vector<Registration::Add> all;
    return all;
}

}  // namespace

Registration::Registration(Add add) { registered().push_back(add); }

void Registration::add_all(CLI::App& app) {
    for (const Add add : registered()) add(app);
}

void print(const std::string& text) {
    fmt::print("{}", text);
    checked(std::fflush(stdout), "write to standard output");
}

void complain(std::string_view problem) { fmt::print(stderr, "yuba: {}\n", problem); }

}  // namespace yuba::cli
