#include <fmt/format.h>

#include "base/error.h"
#include "topology/fabric_file.h"
#include "topology/text.h"
#include "topology/toml_fields.h"

namespace yuba::topology {
namespace {

BitsPerSecond speed_in(const Fields& fields, BitsPerSecond inherited) {
    const toml::node* value = fields.find("speed");
    if (value == nullptr) return inherited;
    if (value->is_number()) throw PlacedError(value->source(), "a speed needs its unit, as in \"10 Gbit/s\"");
    return blaming(*value, [&] { return parse_speed(fields.text("speed")); });
}

// This comes before all else, since another version may have other keys.
void check_version(const toml::table& file) {
    for (const auto& [key, value] : file) {
        if (lower_case(key.str()) != "version") continue;
        if (value.value<double>() == fabric_file_version && value.is_number()) return;
        throw PlacedError(value.source(),
                          fmt::format("this Yuba reads only version = {}, without quotes", fabric_file_version));
    }
    throw PlacedError(file.source(), fmt::format("a fabric file begins with version = {}", fabric_file_version));
}

std::optional<Shape> read_shape(const Fields& file) {
    const toml::node* wrap = file.find("wrap");
    const toml::node* shape = file.find("shape");
    if (shape == nullptr && wrap != nullptr) throw PlacedError(wrap->source(), "wrap needs a shape");
    if (shape == nullptr) return std::nullopt;
    const Shape usual = blaming(*shape, [&] { return Shape::parse(file.text("shape")); });
    if (wrap == nullptr) return usual;
    return blaming(*wrap, [&] { return Shape::parse(file.text("shape"), file.text("wrap")); });
}

class FabricReader {
public:
    explicit FabricReader(const toml::table& table)
        : file_(table, "a fabric file", {"version", "shape", "wrap", "speed", "hosts", "cables", "switches"}),
          shape_(read_shape(file_)),
          speed_(speed_in(file_, 0)),
          builder_(shape_ && lists_parts() ? blaming(file_.required("shape"), [&] { return FabricBuilder(shape_); })
                                           : FabricBuilder()) {}

    Fabric read() && {
        if (shape_ && !lists_parts()) return Fabric(*shape_);
        const toml::node& hosts = file_.required("hosts");
        file_.for_each("hosts", [&](const toml::node& host) { read_host(host); });
        if (shape_ && file_.find("cables") == nullptr) builder_.add_links_of_shape(speed_);
        file_.for_each("cables", [&](const toml::node& cable) { read_cable(cable); });
        file_.for_each("switches", [&](const toml::node& hub) { read_switch(hub); });
        return blaming(hosts, [&] { return std::move(builder_).build(); });
    }

private:
    [[nodiscard]] bool lists_parts() const {
        return std::ranges::any_of(std::array{"speed", "hosts", "cables", "switches"},
                                   [&](const char* key) { return file_.find(key) != nullptr; });
    }

    void read_host(const toml::node& node) {
        if (node.is_string()) {
            builder_.add_host(std::string(trimmed(node.as_string()->get())));
            return;
        }
        if (!node.is_table()) throw Error("a host must be a name in quotes or a table");
        const Fields host(node, "a host", {"name", "at", "failed"});
        std::optional<Coordinates> coordinates;
        if (const toml::node* at = host.find("at")) coordinates = blaming(*at, [&] { return read_coordinates(*at); });
        const NodeId added = builder_.add_host(host.required_text("name"), coordinates);
        if (host.flag("failed")) builder_.fail_host(added);
    }

    [[nodiscard]] Coordinates read_coordinates(const toml::node& node) const {
        if (!shape_) throw Error("coordinates need a shape at the top of the file");
        if (node.is_string()) return shape_->coordinates(shape_->parse_node(node.as_string()->get()));
        std::vector<int64_t> numbers;
        for (const toml::node& number : list_in(node, "at")) {
            if (!number.is_integer()) throw PlacedError(number.source(), "a coordinate must be a whole number");
            numbers.push_back(number.as_integer()->get());
        }
        return shape_->coordinates(shape_->checked_node_at(numbers));
    }

    [[nodiscard]] NodeId node_of(std::string_view name) const {
        const std::optional<NodeId> node = builder_.find_host(trimmed(name));
        if (!node) throw Error("host \"{}\" is not among the hosts", name);
        return *node;
    }

    [[nodiscard]] FabricBuilder::End read_end(const toml::node& node, BitsPerSecond speed, bool failed) const {
        if (node.is_string()) {
            const std::string_view text = node.as_string()->get();
            const size_t colon = text.find(':');
            const std::string name(colon == std::string_view::npos ? "" : trimmed(text.substr(colon + 1)));
            return {node_of(text.substr(0, colon)), {.name = name, .speed = speed}, failed};
        }
        if (!node.is_table()) throw Error(R"(a port must be "HOST", "HOST:INTERFACE" or a table)");
        const Fields port(node, "a port", {"host", "interface", "address", "mac", "speed", "failed"});
        return {node_of(port.required_text("host")),
                {port.text("interface"), port.text("address"), port.text("mac"), speed_in(port, speed)},
                port.flag("failed") || failed};
    }

    void read_cable(const toml::node& node) {
        if (node.is_array()) return read_ends(node, speed_, false);
        if (!node.is_table()) throw Error("a cable must be a list of its two ends or a table");
        const Fields cable(node, "a cable", {"ends", "speed", "failed"});
        read_ends(cable.required("ends"), speed_in(cable, speed_), cable.flag("failed"));
    }

    void read_ends(const toml::node& node, BitsPerSecond speed, bool failed) {
        std::vector<FabricBuilder::End> ends;
        for (const toml::node& end : list_in(node, "ends")) {
            ends.push_back(blaming(end, [&] { return read_end(end, speed, failed); }));
        }
        if (ends.size() != 2) throw PlacedError(node.source(), fmt::format("a cable has 2 ends, not {}", ends.size()));
        blaming(node, [&] { builder_.add_cable(ends[0], ends[1]); });
    }

    void read_switch(const toml::node& node) {
        const Fields hub(node, "a switch", {"name", "ports", "speed", "failed"});
        const SwitchId id = builder_.add_switch(hub.required_text("name"));
        const BitsPerSecond speed = speed_in(hub, speed_);
        const bool failed = hub.flag("failed");
        hub.for_each("ports", [&](const toml::node& port) { builder_.plug(id, read_end(port, speed, failed)); });
    }

    Fields file_;
    std::optional<Shape> shape_;
    BitsPerSecond speed_;
    FabricBuilder builder_;
};

}  // namespace

Fabric parse_fabric(std::string_view text, std::string_view source) {
    if (text.size() > max_fabric_file_bytes) {
        throw Error("{}: it is larger than the limit of {} MiB", source, max_fabric_file_bytes >> 20);
    }
    return read_toml(text, source, [](const toml::table& table) {
        check_version(table);
        return FabricReader(table).read();
    });
}

}  // namespace yuba::topology
