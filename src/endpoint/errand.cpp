#include "endpoint/errand.h"

namespace yuba::endpoint {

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
