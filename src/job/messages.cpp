// The encodings of a job and of its reports.
#include "job/messages.h"

#include <sodium.h>
#include <zlib.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "topology/fabric_file.h"

namespace yuba::job {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Traffic, bytes, relayed_bytes, retries, failovers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Statistics, ports, elsewhere, peak_buffered_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Submission, process, statistics, counters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Announcement, topic, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, key, relays, has_launcher, wants_statistics, placement)

namespace {

using Json = nlohmann::json;

constexpr std::string_view heading = "yuba-" PACKAGE_VERSION "_";
constexpr int alphabet = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
constexpr size_t longest_description = 4 * topology::max_fabric_file_bytes;

std::string one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

// The fabric of a few thousand hosts would not fit in an environment as it is.
std::string packed(std::string_view text) {
    uLongf size = compressBound(text.size());
    std::vector<unsigned char> compressed(size);
    if (compress(compressed.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size()) != Z_OK) {
        throw Error("cannot compress the job's description");
    }
    std::string letters(sodium_base64_encoded_len(size, alphabet), '\0');
    return fmt::format("{}_{}", text.size(),
                       sodium_bin2base64(letters.data(), letters.size(), compressed.data(), size, alphabet));
}

std::string unpacked(std::string_view line) {
    uLongf size = 0;
    const char* end_of_size = std::from_chars(line.begin(), line.end(), size).ptr;
    if (end_of_size != line.end() && size <= longest_description) {
        const std::string_view letters(end_of_size + 1, line.end());
        std::vector<unsigned char> compressed(letters.size());
        std::string text(size, '\0');
        size_t length = 0;
        if (sodium_base642bin(compressed.data(), compressed.size(), letters.data(), letters.size(), nullptr, &length,
                              nullptr, alphabet) == 0 &&
            uncompress(reinterpret_cast<Bytef*>(text.data()), &size, compressed.data(), length) == Z_OK) {
            return text;
        }
    }
    throw Error("the job's description ({}) is damaged", variable_prefix);
}

}  // namespace

std::string encode(const Job& job) {
    Json json = job;
    if (job.fabric) json["fabric"] = topology::print_fabric(*job.fabric);
    return fmt::format("{}{}", heading, packed(one_line(json)));
}

Job decode(std::string_view line) {
    if (!line.starts_with(heading)) {
        throw Error("the job's description ({}) does not come from Yuba {}, which this host has", variable_prefix,
                    PACKAGE_VERSION);
    }
    const Json json = Json::parse(unpacked(line.substr(heading.size())));
    Job job = json;
    if (json.contains("fabric")) {
        job.fabric = topology::parse_fabric(json["fabric"].get<std::string>(), "the job's fabric");
        job.here = find_this_host(*job.fabric);
    }
    return job;
}

std::string encode(const Report& report) {
    return one_line(std::visit([](const auto& content) { return Json(content); }, report));
}

Report decode_report(std::string_view line) {
    const Json json = Json::parse(line);
    return json.contains("topic") ? Report(json.get<Announcement>()) : Report(json.get<Submission>());
}

Announcement lost_relay(const Job& job, topology::NodeId node) {
    return {fmt::format("relay {}", node),
            fmt::format("the relay on {} has stopped; traffic goes around it where it can",
                        job.fabric.value().node_text(node))};
}

}  // namespace yuba::job
