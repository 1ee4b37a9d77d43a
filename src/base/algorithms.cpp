#include "base/algorithms.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <string>
#include <vector>

#include "base/error.h"

namespace yuba {
namespace {

std::optional<Algorithm> algorithm_called(std::string_view name, Task task) {
    for (const Algorithm algorithm : algorithms_for(task)) {
        if (name_of(algorithm) == name) return algorithm;
    }
    return std::nullopt;
}

void force_wherever_offered(std::string_view name, ForcedAlgorithms& forced) {
    if (std::ranges::count(algorithm_names, name) == 0) {
        throw Error("auto, or a list of ALGORITHM and COLLECTIVE=ALGORITHM; the algorithms are {}",
                    fmt::join(algorithm_names, ", "));
    }
    for (size_t task = 0; task < forced.size(); ++task) {
        if (const auto algorithm = algorithm_called(name, static_cast<Task>(task))) forced[task] = algorithm;
    }
}

void force_for_task(std::string_view task_name, std::string_view name, ForcedAlgorithms& forced) {
    const size_t index = std::ranges::find(task_names, task_name) - task_names.begin();
    if (index == task_names.size()) throw Error("a list whose collectives are among {}", fmt::join(task_names, ", "));
    const auto task = static_cast<Task>(index);
    forced[index] = algorithm_called(name, task);
    if (forced[index] || name == "auto") return;
    std::vector<std::string_view> offered;
    for (const Algorithm algorithm : algorithms_for(task)) offered.push_back(name_of(algorithm));
    throw Error("a list that gives {} one of auto, {}", task_name, fmt::join(offered, ", "));
}

}  // namespace

std::span<const Algorithm> algorithms_for(Task task) {
    using enum Algorithm;
    static constexpr std::array rooted = {binomial, virtual_tree, ring, disjoint_trees};
    static constexpr std::array allreduce = {doubling, tree,        virtual_tree, ring,
                                             bruck,    sliced_ring, flood,        disjoint_trees};
    static constexpr std::array scan = {doubling, ring};
    static constexpr std::array reduce_scatter = {bruck, sliced_ring, flood, pairwise};
    static constexpr std::array allgather = {bruck, sliced_ring, flood};
    static constexpr std::array gather = {direct, binomial, virtual_tree};
    static constexpr std::array alltoall = {pairwise, bruck};
    static constexpr std::array<std::span<const Algorithm>, task_names.size()> by_task = {
        rooted, rooted, allreduce, scan, reduce_scatter, allgather, gather, gather, alltoall};
    return by_task[static_cast<size_t>(task)];
}

ForcedAlgorithms parse_forced_algorithms(std::string_view text) {
    ForcedAlgorithms forced{};
    if (text == "auto") return forced;
    std::vector<std::string> entries;
    boost::split(entries, text, boost::is_any_of(","));
    for (const std::string& entry : entries) {
        const size_t sign = entry.find('=');
        const std::string head = boost::trim_copy(entry.substr(0, sign));
        if (sign == std::string::npos) {
            force_wherever_offered(head, forced);
        } else {
            force_for_task(head, boost::trim_copy(entry.substr(sign + 1)), forced);
        }
    }
    return forced;
}

}  // namespace yuba
