#include "common/wait.h"

#include <ompi/file/file.h>
#include <ompi/mca/osc/base/base.h>
#include <opal/mca/btl/base/base.h>

namespace yuba::mca {
namespace {

// Each of Open MPI's tables of handles starts with the null handle.
bool has_handles(const opal_pointer_array_t& table) { return table.size - table.number_free > 1; }

// Its windows need no polling: the endpoint serves them.
bool has_osc_yuba() {
    const mca_base_component_list_item_t* item = nullptr;
    OPAL_LIST_FOREACH(item, &ompi_osc_base_framework.framework_components, mca_base_component_list_item_t) {
        if (std::string_view(item->cli_component->mca_component_name) == "yuba") return true;
    }
    return false;
}

// Open MPI 4's opal_progress does not say whether anything happened, so the transports are asked directly.
bool poll_stock_transports() {
    int events = 0;
    const mca_btl_base_selected_module_t* selected = nullptr;
    if (!mca_base_framework_is_open(&opal_btl_base_framework)) return false;
    OPAL_LIST_FOREACH(selected, &mca_btl_base_modules_initialized, mca_btl_base_selected_module_t) {
        if (selected->btl_component->btl_progress != nullptr) events += selected->btl_component->btl_progress();
    }
    return events > 0;
}

}  // namespace

void LongWait::see_through() {
    if (endpoint::Endpoint* own = pml_endpoint()) return endpoint::see_through(*own, *this);
    while (!is_over()) poll();
}

// Collectives and communicators talk through the pml, so its events wake us for them. But another rank may be waiting
// for this one to serve a window of Open MPI's own, and transfers to a file are advanced by polling.
void LongWait::mind_other_components(endpoint::Slumber& slumber) {
    has_windows_ = has_handles(ompi_mpi_windows) && !has_osc_yuba();
    if (has_windows_ || has_handles(ompi_file_f_to_c_table)) slumber.only_nap();
}

void LongWait::poll_everything() {
    if (has_windows_ && poll_stock_transports()) host::note_poll(true);
    opal_progress();
}

}  // namespace yuba::mca
