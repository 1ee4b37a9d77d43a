#pragma once

namespace yuba::endpoint {

class Endpoint;

// The endpoint that one plugin lends to the others. They cannot see each other's symbols, but all see this library's.
extern Endpoint* shared_endpoint;

}  // namespace yuba::endpoint
