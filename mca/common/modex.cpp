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

#if OMPI_MAJOR_VERSION >= 5

// Open MPI's own macro would wait for ever for a note that was never left.
std::optional<std::string> look_up(ompi_proc_t& process, std::string_view name) {
    constexpr int patience_seconds = 10;
    pmix_info_t limit{};
    PMIx_Info_load(&limit, PMIX_TIMEOUT, &patience_seconds, PMIX_INT);
    pmix_proc_t owner{};
    OPAL_PMIX_CONVERT_NAME(&owner, &process.super.proc_name);

    pmix_value_t* note = nullptr;
    if (PMIx_Get(&owner, modex_key(name).c_str(), &limit, 1, &note) != PMIX_SUCCESS) return std::nullopt;
    std::string bytes(note->data.bo.bytes, note->data.bo.size);
    PMIX_VALUE_RELEASE(note);
    return bytes;
}

#else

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

#endif

}  // namespace yuba::mca
