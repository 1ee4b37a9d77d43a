#include "topology/rank_map.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "topology/text.h"

namespace yuba::topology {
namespace {

// The slowest first.
std::vector<size_t> parse_axis_order(std::string_view letters, const Grid& grid) {
    std::vector<size_t> named;
    for (const char letter : lower_case(letters)) named.push_back(axis_names.find(letter));
    constexpr std::array<size_t, max_job_axes> all = {0, 1, 2};
    if (named.size() < grid.dimensions() || named.size() > all.size() ||
        !std::is_permutation(named.begin(), named.end(), all.begin())) {
        throw Error(R"(the axis order "{}" must name each axis of the job shape {} once, as "{}" does)", letters,
                    grid.text(), std::string_view("XYZ").substr(0, grid.dimensions()));
    }
    std::erase_if(named, [&](size_t axis) { return axis >= grid.dimensions(); });
    std::ranges::reverse(named);
    return named;
}

std::vector<uint32_t> parse_vcoord(std::string_view line) {
    const size_t close = line.find(')');
    if (!line.starts_with('(') || close == std::string_view::npos) {
        throw Error("expected a node's coordinates in brackets, such as (0,1,2)");
    }
    if (close + 1 != line.size()) {
        throw Error(R"(expected only one node's coordinates, but "{:.40}" follows)", trimmed(line.substr(close + 1)));
    }
    std::vector<uint32_t> coordinates;
    for (const std::string_view word : split(line.substr(1, close - 1), ',')) {
        if (coordinates.size() == max_job_axes) throw Error("a node has at most three coordinates");
        const int64_t coordinate = whole_number(word).value_or(-1);
        if (coordinate < 0 || coordinate >= max_shape_nodes) {
            throw Error(R"("{:.40}" is not a coordinate from 0 to {})", word, max_shape_nodes - 1);
        }
        coordinates.push_back(static_cast<uint32_t>(coordinate));
    }
    return coordinates;
}

// Grows the extent to hold the node, unless it is the given grid's.
void fit(const std::vector<uint32_t>& node, std::vector<uint32_t>& extent, const std::optional<Grid>& given) {
    if (extent.empty()) extent.resize(node.size());
    if (node.size() != extent.size()) {
        throw Error("({}) has {} coordinates, but {} has {}", fmt::join(node, ","), node.size(),
                    given ? "the job shape " + given->text() : "the first node", extent.size());
    }
    uint64_t size = 1;
    for (size_t axis = 0; axis < node.size(); ++axis) {
        if (given && node[axis] >= extent[axis]) {
            throw Error("({}) lies outside the job shape {}: {} must be below {}", fmt::join(node, ","), given->text(),
                        axis_names[axis], extent[axis]);
        }
        extent[axis] = std::max(extent[axis], node[axis] + 1);
        size *= extent[axis];
    }
    if (size > max_shape_nodes) throw Error("the job shape would have more than {} nodes", max_shape_nodes);
}

}  // namespace

RankMap deal_ranks(const Grid& grid, const RankOrder& order, size_t ranks) {
    const std::vector<size_t> axes = parse_axis_order(order.axes, grid);
    if (ranks > max_mapped_ranks)
        throw Error("{} ranks are more than the {} that can be mapped", ranks, max_mapped_ranks);
    std::vector<Position> in_order = {0};
    for (const size_t axis : axes) {
        std::vector<Position> longer;
        for (const Position outer : in_order) {
            for (uint32_t at = 0; at < grid.axes()[axis].length; ++at) longer.push_back(outer + at * grid.stride(axis));
        }
        in_order = std::move(longer);
    }
    const size_t on_each_node = (ranks + grid.size() - 1) / grid.size();
    RankMap map{grid, std::vector<Position>(ranks)};
    for (size_t rank = 0; rank < ranks; ++rank) {
        map.positions[rank] = in_order[order.by_node ? rank % grid.size() : rank / on_each_node];
    }
    return map;
}

RankMap parse_vcoords(std::string_view text, std::string_view source, const std::optional<Grid>& grid) {
    if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark)) text.remove_prefix(mark.size());
    std::vector<uint32_t> extent = grid ? grid->extent() : std::vector<uint32_t>();
    std::vector<uint32_t> coordinates;  // of all ranks, one after another
    size_t number = 0;
    for (const std::string_view whole : split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n')) {
        ++number;
        const std::string_view line = trimmed(whole.substr(0, whole.find('#')), " \t\r");
        if (line.empty()) continue;
        try {
            const std::vector<uint32_t> node = parse_vcoord(line);
            fit(node, extent, grid);
            coordinates.insert(coordinates.end(), node.begin(), node.end());
        } catch (const Error& error) {
            throw Error("{}:{}: {}", source, number, error.what());
        }
    }
    if (coordinates.empty())
        throw Error("{}:1: expected a line such as (0,1,2) for each rank, but there is none", source);

    RankMap map{grid.value_or(Grid::torus(extent)), std::vector<Position>(coordinates.size() / extent.size())};
    for (size_t i = 0; i < coordinates.size(); ++i) {
        map.positions[i / extent.size()] += coordinates[i] * map.grid.stride(i % extent.size());
    }
    return map;
}

std::string encode(const RankMap& map) {
    return fmt::format("{} {} ; {}", map.grid.text(), fmt::join(map.positions, " "), fmt::join(map.nodes, " "));
}

RankMap decode_rank_map(const std::string& text) {
    std::istringstream words(text);
    std::string word;
    words >> word;
    RankMap map{Grid::parse(word), {}};
    for (Position position = 0; words >> position && position < map.grid.size();) map.positions.push_back(position);
    words.clear();
    words >> word;
    for (NodeId node = 0; words >> node;) map.nodes.push_back(node);
    if (word != ";" || !words.eof() || (!map.nodes.empty() && map.nodes.size() != map.grid.size())) {
        throw Error("the job's rank map is damaged");
    }
    return map;
}

}  // namespace yuba::topology
