#include "collective/card.h"

#include "job/job.h"

namespace yuba::collective {

Card Card::draw(const Pool& pool) {
    Card card{.board = pool.address(), .locality = pool.locality()};
    if (const job::Job* job = job::current(); job != nullptr && job->fabric) {
        card.node = job->here.value_or(outside_fabric);
        // A job's key goes with its fabric, and the hash gives away too little of it to matter.
        card.fabric = std::hash<std::string>{}({job->key.begin(), job->key.end()}) | 1U;
    }
    return card;
}

}  // namespace yuba::collective
