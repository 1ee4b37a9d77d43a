#include "discovery/findings.h"

#include <fmt/core.h>

#include <algorithm>

#include "discovery/recognition.h"

namespace yuba::discovery {
namespace {

using topology::FabricBuilder;
using topology::NodeId;

// A dead cable counts: its subnet shows where it was meant to be.
Cabling cabling_of(const Survey& survey, const Wiring& wiring) {
    Cabling cabling;
    for (const SurveyedHost& host : survey.hosts) cabling.answered.push_back(host.answered);
    for (const Segment& segment : wiring.segments) {
        const std::vector<Place>& ends = segment.working.empty() ? segment.dead : segment.working;
        if (!segment.is_switch) cabling.cables.emplace_back(ends[0].host, ends[1].host);
    }
    return cabling;
}

std::vector<std::string> describe_flaws(const Survey& survey, const Recognition& found) {
    std::vector<std::string> sentences;
    for (const auto& [one, other] : found.missing) {
        sentences.push_back(fmt::format("the cable between {} and {} is missing from shape {}", survey.hosts[one].name,
                                        survey.hosts[other].name, found.shape.text()));
    }
    for (const auto& [one, other] : found.extra) {
        sentences.push_back(fmt::format("the cable between {} and {} is {} shape {}", survey.hosts[one].name,
                                        survey.hosts[other].name,
                                        found.missing.empty() ? "not part of" : "miswired for", found.shape.text()));
    }
    return sentences;
}

}  // namespace

Findings assemble_fabric(const Survey& survey, const Wiring& wiring, const Speeds& speeds) {
    const std::optional<Recognition> found = recognise_shape(cabling_of(survey, wiring));
    FabricBuilder builder(found ? std::optional(found->shape) : std::nullopt);
    std::vector<NodeId> nodes;
    for (const SurveyedHost& host : survey.hosts) {
        const auto at = found ? std::optional(found->shape.coordinates(found->nodes[nodes.size()])) : std::nullopt;
        nodes.push_back(builder.add_host(host.name, at));
        if (!host.answered) builder.fail_host(nodes.back());
    }

    size_t switches = 0;
    for (const Segment& segment : wiring.segments) {
        std::vector<FabricBuilder::End> ends;
        for (const bool failed : {false, true}) {
            for (const Place place : failed ? segment.dead : segment.working) {
                const Attachment& port = survey[place];
                const auto speed = speeds.contains(place) ? speeds.at(place) : 0;
                ends.push_back({nodes[place.host], {port.interface, port.address.text(), port.mac, speed}, failed});
            }
        }
        if (segment.is_switch) {
            const topology::SwitchId id = builder.add_switch(fmt::format("switch{}", switches++));
            for (const FabricBuilder::End& end : ends) builder.plug(id, end);
        } else {
            builder.add_cable(ends[0], ends[1]);
        }
    }
    return {std::move(builder).build(), found ? describe_flaws(survey, *found) : std::vector<std::string>()};
}

}  // namespace yuba::discovery
