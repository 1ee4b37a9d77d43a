#include "provider/fabric.h"

#include "provider/domain.h"
#include "provider/event_queue.h"

namespace yuba::provider {
namespace {

constinit auto fabric_operations = operations<fi_ops_fabric>([](auto& table) {
    table.domain = callback<Domain::open>;
    table.eq_open = callback<EventQueue::open>;
    table.trywait = callback<EventQueue::try_wait>;
});

}  // namespace

Fabric::Fabric(void* context) : Object(FI_CLASS_FABRIC, context) { ops = &fabric_operations; }

int Fabric::open(fi_fabric_attr* /*attributes*/, fid_fabric** result, void* context) {
    *result = new Fabric(context);
    return 0;
}

}  // namespace yuba::provider
