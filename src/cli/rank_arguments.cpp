#include "cli/rank_arguments.h"

#include <fmt/format.h>

#include "base/error.h"
#include "cli/assignments.h"
#include "cli/mpirun_options.h"
#include "topology/text.h"

namespace yuba::cli {
namespace {

using Words = std::vector<std::string>;

bool counts_ranks(const MpirunOption& option) { return option.is_one_of({"n", "np", "c"}); }
bool counts_ranks_per_node(const MpirunOption& option) { return option.is_one_of({"N", "npernode"}); }

size_t count_in(const MpirunOption& option) {
    const int64_t count = topology::whole_number(option.values[0]).value_or(0);
    if (count < 1 || count > int64_t{max_placed_ranks}) {
        throw Error(R"(with a job shape, -{} takes a number from 1 to {}, not "{}")", option.name, max_placed_ranks,
                    option.values[0]);
    }
    return count;
}

// For each program of the job; 0 where it is not given.
std::vector<size_t> rank_counts(std::span<const std::string> arguments) {
    std::vector<size_t> counts(std::ranges::count(arguments, ":") + 1);
    for (const MpirunOption& option : find_mpirun_options(arguments)) {
        if (counts_ranks(option)) counts[option.program] = count_in(option);
    }
    return counts;
}

// Takes out the options that count ranks, and any other that `is_outdated`. Each program gets its -n, followed by
// `options_for(first rank, count)`.
template <typename IsOutdated, typename OptionsFor>
Words rewrite(std::span<const std::string> arguments, size_t ranks, IsOutdated is_outdated, OptionsFor options_for) {
    std::vector<bool> is_kept(arguments.size(), true);
    for (const MpirunOption& option : find_mpirun_options(arguments)) {
        if (!counts_ranks(option) && !counts_ranks_per_node(option) && !is_outdated(option)) continue;
        for (size_t word = 0; word < option.words; ++word) is_kept[option.argument + word] = false;
    }
    Words words;
    size_t next = 0;
    size_t first_rank = 0;
    for (const size_t given : rank_counts(arguments)) {
        const size_t count = given != 0 ? given : ranks;
        words.insert(words.end(), {"-n", std::to_string(count)});
        std::ranges::move(options_for(first_rank, count), std::back_inserter(words));
        first_rank += count;
        for (bool has_ended = false; next < arguments.size() && !has_ended; ++next) {
            if (is_kept[next]) words.push_back(arguments[next]);
            has_ended = arguments[next] == ":";
        }
    }
    return words;
}

// Open MPI 4's sequential mapper binds only on mpirun's own host, unless --novm has it take all hosts for copies of
// that one. They need not be, so ranks are bound only on request.
Words sequential_mapping(std::span<const std::string> arguments) {
    std::string binding = mca_value(arguments, {"hwloc_base_binding_policy"});
    for (const MpirunOption& option : find_mpirun_options(arguments)) {
        if (option.name == "bind-to") binding = option.values[0];
        if (option.name.starts_with("bind-to-")) binding = option.name;
    }
    if (binding.empty()) return {"--map-by", "seq", "--bind-to", "none"};
    if (binding.ends_with("none") || MPI_RELEASE >= 5) return {"--map-by", "seq"};
    return {"--map-by", "seq", "--novm"};
}

}  // namespace

RankRequest read_rank_request(std::span<const std::string> mpirun_arguments) {
    const std::string permission = topology::lower_case(mca_value(mpirun_arguments, {"rmaps_base_oversubscribe"}));
    RankRequest request;
    request.oversubscribes = permission == "1" || permission == "true" || permission == "yes";
    for (const MpirunOption& option : find_mpirun_options(mpirun_arguments)) {
        if (option.is_one_of({"map-by", "rank-by", "rf", "rankfile", "ppr", "pernode", "npersocket", "bynode", "byslot",
                              "bycore", "nolocal", "app"})) {
            throw Error("{} cannot go with a job shape, which places the ranks itself",
                        mpirun_arguments[option.argument]);
        }
        if (counts_ranks_per_node(option)) request.ranks_per_node = count_in(option);
        request.oversubscribes = request.oversubscribes || option.name == "oversubscribe";
    }
    const std::vector<size_t> counts = rank_counts(mpirun_arguments);
    for (const size_t count : counts) {
        if (count == 0 && counts.size() > 1) throw Error("with a job shape, each program of the job needs its own -n");
        if (count != 0) request.ranks = request.ranks.value_or(0) + count;
    }
    return request;
}

Words with_rank_count(std::span<const std::string> mpirun_arguments, size_t ranks) {
    return rewrite(
        mpirun_arguments, ranks, [](const MpirunOption&) { return false; }, [](size_t, size_t) { return Words(); });
}

Words with_host_of_each_rank(std::span<const std::string> mpirun_arguments, std::span<const std::string> hosts) {
    constexpr size_t most_in_one_word = 256;  // the kernel limits each word too
    const auto names_hosts = [](const MpirunOption& option) { return option.is_one_of({"H", "host"}); };
    return rewrite(mpirun_arguments, hosts.size(), names_hosts, [&](size_t first_rank, size_t count) {
        Words options = first_rank == 0 ? sequential_mapping(mpirun_arguments) : Words();
        for (size_t done = 0; done < count; done += most_in_one_word) {
            const auto some = hosts.subspan(first_rank + done, std::min(most_in_one_word, count - done));
            options.insert(options.end(), {"--host", fmt::to_string(fmt::join(some, ","))});
        }
        return options;
    });
}

}  // namespace yuba::cli
