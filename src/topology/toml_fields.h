#pragma once

#include <fmt/format.h>

#include "base/error.h"
#include "topology/text.h"
#include "topology/toml.h"

// Reads the TOML files that users write, so that each error names its line and column.
namespace yuba::topology {

// Carries a place in the file up to read_toml.
class PlacedError : public Error {
public:
    PlacedError(const toml::source_region& region, std::string_view cause)
        : Error("{}:{}: {}", region.begin.line, region.begin.column, cause) {}
};

// Runs `action`, and blames `node` for an error that has no place yet.
template <typename Action>
auto blaming(const toml::node& node, const Action& action) {
    try {
        return action();
    } catch (const PlacedError&) {
        throw;
    } catch (const Error& error) {
        throw PlacedError(node.source(), error.what());
    }
}

inline const toml::array& list_in(const toml::node& node, std::string_view key) {
    if (!node.is_array()) throw PlacedError(node.source(), fmt::format("{} must be a list", key));
    return *node.as_array();
}

// A table with a fixed set of keys, in any letter case.
class Fields {
public:
    Fields(const toml::node& node, std::string_view what, std::initializer_list<std::string_view> keys)
        : node_(node), what_(what) {
        if (!node.is_table()) throw PlacedError(node.source(), fmt::format("{} must be a table", what));
        fields_.reserve(keys.size());
        for (const auto& [key, value] : *node.as_table()) {
            const auto* known = std::ranges::find(keys, lower_case(key.str()));
            if (known == keys.end()) {
                throw PlacedError(key.source(), fmt::format("{} has no key \"{}\"; its keys are {}", what, key.str(),
                                                            fmt::join(keys, ", ")));
            }
            if (find(*known) != nullptr) throw PlacedError(key.source(), fmt::format("{} is given twice", *known));
            fields_.emplace_back(*known, &value);
        }
    }

    [[nodiscard]] const toml::node* find(std::string_view key) const {
        for (const auto& [name, value] : fields_) {
            if (name == key) return value;
        }
        return nullptr;
    }

    [[nodiscard]] const toml::node& required(std::string_view key) const {
        const toml::node* value = find(key);
        if (value == nullptr) throw PlacedError(node_.source(), fmt::format("{} needs the key \"{}\"", what_, key));
        return *value;
    }

    // Empty if the key is absent.
    [[nodiscard]] std::string text(std::string_view key) const {
        return find(key) == nullptr ? "" : required_text(key);
    }

    [[nodiscard]] std::string required_text(std::string_view key) const {
        const toml::node& value = required(key);
        if (!value.is_string()) throw PlacedError(value.source(), fmt::format("{} must be text in quotes", key));
        return std::string(trimmed(value.as_string()->get()));
    }

    // False if the key is absent.
    [[nodiscard]] bool flag(std::string_view key) const {
        const toml::node* value = find(key);
        if (value != nullptr && !value->is_boolean())
            throw PlacedError(value->source(), fmt::format("{} must be true or false", key));
        return value != nullptr && value->as_boolean()->get();
    }

    template <typename Action>
    void for_each(std::string_view key, const Action& action) const {
        if (find(key) == nullptr) return;
        for (const toml::node& item : list_in(*find(key), key)) blaming(item, [&] { action(item); });
    }

private:
    const toml::node& node_;
    std::string_view what_;
    std::vector<std::pair<std::string_view, const toml::node*>> fields_;
};

// toml++ recurses once for each part of a dotted key, without a limit.
inline void refuse_endless_keys(std::string_view text) {
    constexpr size_t max_dots = 4096;
    toml::source_region line{};
    line.begin = {1, 1};
    size_t dots = 0;
    for (const char letter : text) {
        if (letter == '\n') line.begin.line++, dots = 0;
        if (letter == '.' && ++dots > max_dots) throw PlacedError(line, "the line is too long; break it up");
    }
}

// Returns what `read` makes of the file's table. `source` names the file in errors.
template <typename Read>
auto read_toml(std::string_view text, std::string_view source, const Read& read) {
    try {
        refuse_endless_keys(text);
        return read(toml::parse(text));
    } catch (const toml::parse_error& error) {
        throw Error("{}:{}", source, PlacedError(error.source(), error.description()).what());
    } catch (const PlacedError& error) {
        throw Error("{}:{}", source, error.what());
    }
}

}  // namespace yuba::topology
