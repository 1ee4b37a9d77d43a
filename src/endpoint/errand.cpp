#include "endpoint/errand.h"

#include "endpoint/slumber.h"

namespace yuba::endpoint {

void Errand::prepare(Slumber& slumber) noexcept {
    if (has_work()) slumber.only_nap();
}

bool Errands::run(List<Operation>& finished) {
    if (attached_.empty()) return false;
    List<Operation> theirs;
    finished.remove_and_dispose_if([](const Operation& operation) { return operation.for_errand; },
                                   [&](Operation* operation) { theirs.push_back(*operation); });
    bool moved = !theirs.empty();
    announce(theirs);
    for (Errand* errand : attached_) moved |= errand->advance();
    return moved;
}

}  // namespace yuba::endpoint
