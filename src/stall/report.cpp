#include "stall/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <map>
#include <string_view>

namespace yuba::stall {
namespace {

constexpr size_t max_lines = 16;
constexpr size_t max_ranges = 32;

constexpr std::array<std::string_view, static_cast<size_t>(Routine::exscan) + 1> routine_names = {
    "Barrier",   "Bcast",     "Gather",     "Gatherv",        "Scatter",
    "Scatterv",  "Allgather", "Allgatherv", "Alltoall",       "Alltoallv",
    "Alltoallw", "Reduce",    "Allreduce",  "Reduce_scatter", "Reduce_scatter_block",
    "Scan",      "Exscan"};

std::string text_of(const Signature& signature) {
    if (signature.routine > Routine::exscan) return "an unknown collective";
    std::string name(routine_names.at(static_cast<size_t>(signature.routine)));
    if (signature.form == Form::nonblocking) name = fmt::format("I{:c}{}", std::tolower(name[0]), name.substr(1));
    if (signature.form == Form::persistent) name += "_init";
    return has_root(signature.routine) ? fmt::format("MPI_{} with root {}", name, signature.root) : "MPI_" + name;
}

// Such as "0-3, 7".
std::string ranges_of(std::vector<int> numbers) {
    std::ranges::sort(numbers);
    std::vector<std::string> ranges;
    for (size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
        if (ranges.size() == max_ranges)
            return fmt::format("{} and {} more", fmt::join(ranges, ", "), numbers.size() - first);
        while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
        ranges.push_back(last == first ? fmt::to_string(numbers[first])
                                       : fmt::format("{}-{}", numbers[first], numbers[last]));
    }
    return fmt::to_string(fmt::join(ranges, ", "));
}

std::string name_ranks(const Findings& findings, const std::vector<int>& ranks) {
    std::vector<int> in_job;
    for (const int rank : ranks)
        if (findings.job_ranks[rank] >= 0) in_job.push_back(findings.job_ranks[rank]);
    const std::string own = fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s", ranges_of(ranks));
    return in_job.empty() || in_job == ranks ? own : fmt::format("{} ({} of MPI_COMM_WORLD)", own, ranges_of(in_job));
}

// The call that most ranks made; of equally many, that of the lowest rank.
Signature prevailing_call(const std::vector<Answer>& answers) {
    std::vector<std::pair<Signature, int>> tally;
    for (const Answer& answer : answers) {
        if (answer.standing != Standing::arrived) continue;
        auto entry = std::ranges::find(tally, answer.signature, &std::pair<Signature, int>::first);
        if (entry == tally.end()) entry = tally.insert(entry, {answer.signature, 0});
        ++entry->second;
    }
    return tally.empty() ? Signature() : std::ranges::max(tally, {}, &std::pair<Signature, int>::second).first;
}

// Then a rank that is outside MPI has not been in the call: it could not have left.
bool holds_all_until_the_last_arrives(const Signature& call) {
    const Routine routine = call.routine;
    return call.form == Form::blocking &&
           (routine == Routine::barrier || routine == Routine::allgather || routine == Routine::alltoall ||
            routine == Routine::allreduce || routine == Routine::reduce_scatter_block);
}

// Empty if nothing is amiss with the rank.
std::string complaint_about(const Answer& answer, const Signature& call) {
    const std::string_view blocked_on(answer.blocked_on.data(), strnlen(answer.blocked_on.data(), sizeof(Name)));
    const std::string elsewhere =
        blocked_on.empty() ? "" : fmt::format(", and in {} on {}", text_of(answer.blocked_in), blocked_on);
    switch (answer.standing) {
        case Standing::absent: return "not arrived" + elsewhere;
        case Standing::absent_and_freed:
            return fmt::format("not arrived, and freed the {}{}",
                               call.form == Form::persistent ? "request" : "communicator", elsewhere);
        case Standing::arrived:
            return answer.signature == call ? "" : "called " + text_of(answer.signature) + " instead";
        case Standing::long_past: return "";
        case Standing::unacquainted: return "not yet given the communicator, or freed it long ago" + elsewhere;
        case Standing::foreign: return "of another job, and not asked";
        default:
            return holds_all_until_the_last_arrives(call)
                       ? "not arrived, and not answering"
                       : "not answering, so perhaps outside MPI before or after the call";
    }
}

}  // namespace

std::string describe(const Findings& findings) {
    const Signature call = prevailing_call(findings.answers);
    std::map<std::string, std::vector<int>> complaints;
    for (int rank = 0; rank < std::ssize(findings.answers); ++rank)
        complaints[complaint_about(findings.answers[rank], call)].push_back(rank);
    complaints.erase("");
    std::vector<std::pair<std::vector<int>, std::string>> groups;
    groups.reserve(complaints.size());
    for (const auto& [complaint, ranks] : complaints) groups.emplace_back(ranks, complaint);
    std::ranges::sort(groups);

    std::string text = fmt::format("{} on {} has stalled: {} of its {} has waited {} s, and goes on waiting",
                                   text_of(call), findings.communicator, name_ranks(findings, {findings.rank}),
                                   findings.answers.size(), findings.waited.count());
    for (size_t line = 0; line < std::min(groups.size(), max_lines); ++line)
        text += fmt::format("\n  {}: {}", name_ranks(findings, groups[line].first), groups[line].second);
    if (groups.size() > max_lines) text += fmt::format("\n  and {} more groups of ranks", groups.size() - max_lines);
    if (groups.empty()) text += "\n  all ranks have arrived: the call is slow, or their counts or datatypes differ";
    return text;
}

}  // namespace yuba::stall
