#pragma once

#include <rdma/fabric.h>

#include "provider/object.h"

namespace yuba::provider {

class Fabric final : public Object<Fabric, fid_fabric> {
public:
    static int open(fi_fabric_attr* attributes, fid_fabric** result, void* context);

private:
    explicit Fabric(void* context);
};

}  // namespace yuba::provider
