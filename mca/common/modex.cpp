#include "common/modex.h"

#include "base/error.h"

namespace yuba::mca {
namespace {

std::string modex_key(std::string_view name) { return fmt::format("yuba.{}", name); }

}  // namespace

void publish(std::string_view name, std::string_view bytes) {
    std::string key = modex_key(name);
    int result = OMPI_SUCCESS;
    OPAL_MODEX_SEND_STRING(result, OPAL_PMIX_GLOBAL, key.data(), bytes.data(), bytes.size());  // NOLINT: their macro
    if (result != OMPI_SUCCESS) throw Error("cannot publish this rank's {}: error {} of PMIx", name, result);
}

std::optional<std::string> look_up(ompi_proc_t& process, std::string_view name) {
    const std::string key = modex_key(name);
    int result = OMPI_SUCCESS;
    uint8_t* bytes = nullptr;
    size_t size = 0;
    OPAL_MODEX_RECV_STRING(result, key.c_str(), &process.super.proc_name, &bytes, &size);  // NOLINT: their macro
    const std::unique_ptr<uint8_t, void (*)(void*)> owner(bytes, std::free);
    if (result != OMPI_SUCCESS) return std::nullopt;
    return std::string(bytes, bytes + size);
}

}  // namespace yuba::mca
