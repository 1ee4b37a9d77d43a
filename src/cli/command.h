#pragma once

#include <string>
#include <string_view>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace yuba::cli {

// A file adds its subcommands to `yuba` by defining one of these:
//   const Registration registration([](CLI::App& app) { app.add_subcommand(...); });
class Registration {
public:
    using Add = void (*)(CLI::App&);

    explicit Registration(Add add);
    static void add_all(CLI::App& app);
};

void print(const std::string& text);
void complain(std::string_view problem);

}  // namespace yuba::cli
