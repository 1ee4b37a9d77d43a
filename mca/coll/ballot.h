#pragma once

#include <array>
#include <memory>

#include "coll/contexts.h"
#include "coll/request.h"

namespace yuba::mca::coll {

// Runs the steps of one agreement within a group, and leaves out those whose outcome every rank can tell. Mostly only
// the first then needs messages.
class Ballot : public std::enable_shared_from_this<Ballot> {
public:
    void start(Request& step, const Agreement& agreement);

private:
    void propose(Request& step);
    [[nodiscard]] bool is_unanimous() const { return extremes_[0] == -extremes_[1]; }

    std::array<int32_t, 2> proposed_{};         // this rank's number, and its negative
    std::array<int32_t, 2> extremes_ = {1, 0};  // the greatest of each
};

}  // namespace yuba::mca::coll
