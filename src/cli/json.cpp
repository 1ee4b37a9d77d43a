#include "cli/json.h"

namespace yuba::cli {

std::string on_one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'; }
std::string indented(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

Json node_json(const topology::Fabric& fabric, topology::NodeId node) {
    if (!fabric.shape()) return fabric.host_name(node);
    const topology::Coordinates at = fabric.shape()->coordinates(node);
    return std::vector(at.begin(), at.begin() + fabric.shape()->dimensions());
}

}  // namespace yuba::cli
