#include "common/fitness.h"

#include <fmt/core.h>

#include <array>
#include <string_view>

#include "common/open_mpi.h"

namespace yuba::mca {
namespace {

// Such as "Open MPI v4.1.4".
std::string running_release() {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    PMPI_Get_library_version(text.data(), &length);
    const std::string_view description = text.data();
    return std::string(description.substr(0, description.find(',')));
}

}  // namespace

std::optional<std::string> find_misfit() {
    const std::string built = fmt::format("Open MPI v{}.{}.{}{}", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                                          OMPI_RELEASE_VERSION, OMPI_GREEK_VERSION);
    if (const std::string running = running_release(); running != built) {
        return fmt::format("was built for {}, but this program runs on {}", built, running);
    }

    // Options such as --enable-debug, --with-cuda and --with-ft change the structures that components reach into.
    const std::pair<const opal_class_t*, size_t> structures[] = {
        {OBJ_CLASS(ompi_communicator_t), sizeof(ompi_communicator_t)},
        {OBJ_CLASS(ompi_datatype_t), sizeof(ompi_datatype_t)},
        {OBJ_CLASS(ompi_proc_t), sizeof(ompi_proc_t)},
        {OBJ_CLASS(ompi_request_t), sizeof(ompi_request_t)},
        {OBJ_CLASS(opal_convertor_t), sizeof(opal_convertor_t)},
    };
    for (const auto& [running, size] : structures) {
        if (running->cls_sizeof == size) continue;
        return fmt::format("was built for an {} with other options: its {} has {} bytes, and this one's {}", built,
                           running->cls_name, size, running->cls_sizeof);
    }
    return std::nullopt;
}

}  // namespace yuba::mca
