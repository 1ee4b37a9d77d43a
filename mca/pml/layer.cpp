#include "pml/layer.h"

#include <memory>

namespace yuba::mca::pml {

void open_layer(bool concurrent_callers) {
    using endpoint::Threading;
    auto opened = std::make_unique<endpoint::Endpoint>(
        read_settings(), concurrent_callers ? Threading::concurrent : Threading::one_at_a_time);
    publish_address(opened->address());
    endpoint::shared_endpoint = the_endpoint = opened.release();
}

void close_layer() {
    if (the_endpoint == nullptr) return;
    endpoint::shared_endpoint = nullptr;
    the_endpoint->close();
    delete std::exchange(the_endpoint, nullptr);
}

}  // namespace yuba::mca::pml
