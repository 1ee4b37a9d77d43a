#pragma once

#include <nlohmann/json.hpp>

#include "topology/fabric.h"

namespace yuba::cli {

using Json = nlohmann::ordered_json;

// In both, bytes that are not UTF-8 are replaced: names and variables may hold any.
std::string on_one_line(const Json& json);
std::string indented(const Json& json);

// Its coordinates if the fabric has a shape, and otherwise its host name.
Json node_json(const topology::Fabric& fabric, topology::NodeId node);

}  // namespace yuba::cli
