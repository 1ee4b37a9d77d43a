#include "cli/manual.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "base/settings.h"
#include "cli/files.h"

namespace yuba::cli {
namespace {

constexpr size_t template_limit = 1 << 20;

// The empty \& keeps a leading dot or quote from being read as a request.
std::string as_roff(std::string text) {
    boost::replace_all(text, "\\", "\\e");
    boost::replace_all(text, "-", "\\-");
    boost::replace_all(text, "\n", "\n\\&");
    return "\\&" + text;
}

std::string roff_entry(const std::string& term, const std::string& value, const std::string& meaning) {
    return fmt::format(".TP\n\\fB{}\\fI{}\\fR\n{}\n", as_roff(term), as_roff(value), as_roff(meaning));
}

std::string describe_option(const CLI::Option& option) {
    std::string meaning = option.get_description() + '.';
    if (option.get_required()) meaning += " Required.";
    if (!option.get_default_str().empty()) meaning += fmt::format(" Default: {}", option.get_default_str());

    // CLI11 puts the allowed values after the type, as in TEXT:{pml,provider}.
    std::string value = option.get_items_expected_max() == 0 ? "" : ' ' + option.get_type_name();
    if (value.find(":{") != std::string::npos) value = ' ' + value.substr(value.find('{'));
    boost::replace_all(value, ",", ", ");
    if (option.get_positional()) return roff_entry("", value.substr(1), meaning);
    return roff_entry(boost::replace_all_copy(option.get_name(false, true), ",", ", "), value, meaning);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the subcommands
std::string describe_subcommands(const CLI::App& parent, const std::string& parent_words) {
    std::string text;
    for (const CLI::App* command : parent.get_subcommands({})) {
        if (command->get_group().empty()) continue;
        const std::string words = parent_words + ' ' + command->get_name();
        text += fmt::format(".SS {}\n{}.\n", words, as_roff(command->get_description()));
        if (!command->get_footer().empty()) text += as_roff(command->get_footer()) + '\n';
        for (const CLI::Option* option : command->get_options()) {
            if (!option->get_group().empty() && option != command->get_help_ptr()) text += describe_option(*option);
        }
        text += describe_subcommands(*command, words);
    }
    return text;
}

std::string describe_settings(const std::string& prefix) {
    std::string text;
    for (const Setting& setting : setting_table()) {
        text += roff_entry(prefix + boost::to_upper_copy(std::string(setting.name)), "",
                           fmt::format("{}. Default: {}", setting.help, setting.default_text));
    }
    return text;
}

}  // namespace

std::string fill_in_manual(const std::string& template_file, const CLI::App& app) {
    std::string page = read_input_file(template_file, template_limit);
    boost::replace_all(page, "@version@", PACKAGE_VERSION);
    boost::replace_all(page, "@commands@\n", describe_subcommands(app, app.get_name()));
    boost::replace_all(page, "@settings@\n", describe_settings("YUBA_"));
    boost::replace_all(page, "@provider_settings@\n", describe_settings("FI_YUBA_"));
    return page;
}

}  // namespace yuba::cli
