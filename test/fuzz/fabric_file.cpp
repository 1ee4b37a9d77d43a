#include "topology/fabric_file.h"

#include <cstdlib>

#include "base/error.h"
#include "topology/router.h"

// Any text is refused with an Error, or gives a fabric that can be routed and that survives printing.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
    namespace topology = yuba::topology;
    std::optional<topology::Fabric> fabric;
    try {
        fabric = topology::parse_fabric({reinterpret_cast<const char*>(data), size}, "input");
    } catch (const yuba::Error&) {
        return 0;
    }
    constexpr topology::NodeId quick_size = 256;
    if (fabric->size() > quick_size) return 0;
    const std::string text = print_fabric(*fabric);
    if (print_fabric(topology::parse_fabric(text, "printed")) != text) std::abort();

    const topology::Router router(*fabric);
    const topology::NodeId last = fabric->size() - 1;
    if (router.route(0, last).has_value() == router.disjoint_paths(0, last).empty()) std::abort();
    return 0;
}
