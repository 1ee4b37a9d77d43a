#pragma once

#include "schedule/between_nodes.h"
#include "schedule/tree.h"

// Steps along trees. Each tree has strands of its own, and passes its share on in `pieces`.
namespace yuba::schedule {

void send_down(const Party& party, const Forest& forest, size_t pieces, Region data);
// The roots get the output.
void combine_up(const Party& party, const Forest& forest, size_t pieces, Region input, Region output);
void combine_up_and_send_down(const Party& party, const Forest& forest, size_t pieces, Region input, Region output);
void scan_along_chain(const Party& party, size_t pieces, Region input, Region output, bool is_exclusive);

}  // namespace yuba::schedule
