#include "pml/layer.h"

#include <memory>

#include "pml/waits.h"

namespace yuba::mca::pml {

void open_layer(bool concurrent_callers) {
    using endpoint::Threading;
    auto opened = std::make_unique<endpoint::Endpoint>(
        read_settings(), concurrent_callers ? Threading::concurrent : Threading::one_at_a_time);
    publish_address(opened->address());
    endpoint::shared_endpoint = the_endpoint = opened.release();
    take_over_waits();
}

void close_layer() {
    if (the_endpoint == nullptr) return;
    hand_back_waits();
    the_endpoint->close();
    endpoint::shared_endpoint = nullptr;
    delete std::exchange(the_endpoint, nullptr);
}

}  // namespace yuba::mca::pml
