#pragma once

#include <nlohmann/json.hpp>

#include "topology/fabric.h"

namespace yuba::cli {

using Json = nlohmann::ordered_json;

// On one line. Names may hold bytes that are not UTF-8.
inline std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'; }

// Its coordinates if the fabric has a shape, and otherwise its host name.
inline Json node_json(const topology::Fabric& fabric, topology::NodeId node) {
    if (!fabric.shape()) return fabric.host_name(node);
    const topology::Coordinates at = fabric.shape()->coordinates(node);
    return std::vector(at.begin(), at.begin() + fabric.shape()->dimensions());
}

}  // namespace yuba::cli
