#include "endpoint/shared.h"

namespace yuba::endpoint {

Endpoint* shared_endpoint = nullptr;

}  // namespace yuba::endpoint
