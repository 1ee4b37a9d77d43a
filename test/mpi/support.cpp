#include "support.h"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <string_view>

namespace yuba::test {

uint64_t scramble(uint64_t value) {
    constexpr uint64_t odd = 0x9e3779b97f4a7c15;
    value = (value + 1) * odd;
    return (value ^ (value >> 29)) * odd;
}

Bytes payload(size_t size, uint64_t seed) {
    constexpr size_t word_size = sizeof(uint64_t);
    Bytes bytes(size + word_size);
    for (size_t offset = 0; offset < size; offset += word_size) {
        const uint64_t word = scramble(scramble(seed) + offset);
        std::memcpy(&bytes[offset], &word, word_size);
    }
    bytes.resize(size);
    return bytes;
}

int rank_in(MPI_Comm comm) {
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

int size_of(MPI_Comm comm) {
    int size = 0;
    MPI_Comm_size(comm, &size);
    return size;
}

int count_of(const MPI_Status& status, MPI_Datatype type) {
    int count = 0;
    MPI_Get_count(&status, type, &count);
    return count;
}

Route route() {
    const char* text = std::getenv("TEST_ROUTE");
    const std::string_view name = text == nullptr ? "pml" : text;
    if (name == "stock") return Route::stock;
    if (name == "ob1" || name == "ucx") return Route::other_pml;
    return name == "provider" ? Route::provider : Route::pml;
}

int64_t counter(const char* name) {
    // libfabric loads its providers with RTLD_LOCAL, so the global scope may not have the symbol.
    void* library = dlopen("libyuba-" PACKAGE_VERSION ".so", RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) return -1;
    const int64_t value = reinterpret_cast<int64_t (*)(const char*)>(dlsym(library, "yuba_counter"))(name);
    dlclose(library);
    return value;
}

}  // namespace yuba::test
