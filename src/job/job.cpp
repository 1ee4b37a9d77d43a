#include "job/job.h"

#include <cstdlib>
#include <span>

#include "base/error.h"
#include "host/interfaces.h"
#include "host/name.h"
#include "host/sodium.h"

namespace yuba::job {
namespace {

using topology::Fabric;
using topology::NodeId;

constexpr size_t piece_size = 100'000;  // Linux allows a variable 128 KiB

std::string piece_variable(size_t index) {
    return index == 0 ? std::string(variable_prefix) : fmt::format("{}_{}", variable_prefix, index);
}

// The last piece is the first that is not full, so those left by an earlier, longer description do no harm.
const Job* from_environment() {
    std::string line;
    for (size_t index = 0; line.size() == index * piece_size; ++index) {
        const char* piece = std::getenv(piece_variable(index).c_str());
        if (piece != nullptr) line += piece;
    }
    return line.empty() ? nullptr : new Job(decode(line));
}

const Job* given_job = nullptr;

// Hosts in different chassis may have some addresses in common, so the one with the most of these wins.
std::optional<NodeId> find_by_addresses(const Fabric& fabric, std::span<const host::IpAddress> addresses) {
    std::optional<NodeId> best;
    ptrdiff_t most = 0;
    for (NodeId node = 0; node < fabric.size(); ++node) {
        ptrdiff_t matches = 0;
        for (topology::PortNumber number = 0; number < fabric.port_count(node); ++number) {
            const auto address = host::IpAddress::parse(fabric.interface({node, number}).address);
            if (address) matches += std::ranges::count(addresses, *address);
        }
        if (matches >= most) best = matches > most ? std::optional(node) : std::nullopt;
        most = std::max(most, matches);
    }
    return best;
}

}  // namespace

Key random_key() {
    host::start_sodium();
    Key key;
    randombytes_buf(key.data(), key.size());
    return key;
}

const Job* current() {
    if (given_job != nullptr) return given_job;
    static const Job* const inherited = from_environment();
    return inherited;
}

const Job& make_current(Job job) {
    given_job = new Job(std::move(job));
    return *given_job;
}

std::map<std::string, std::string> as_variables(const Job& job) {
    const std::string line = encode(job);
    std::map<std::string, std::string> variables;
    for (size_t index = 0; index * piece_size <= line.size(); ++index) {
        variables[piece_variable(index)] = line.substr(index * piece_size, piece_size);
    }
    return variables;
}

std::optional<NodeId> find_host(const Fabric& fabric, const std::string& name) {
    if (const auto node = fabric.find_host(name)) return node;
    if (const auto address = host::IpAddress::parse(name)) return find_by_addresses(fabric, {&*address, 1});
    std::vector<NodeId> namesakes;
    for (NodeId node = 0; node < fabric.size(); ++node) {
        if (fabric.has_host(node) && host::is_same_name(fabric.host_name(node), name)) namesakes.push_back(node);
    }
    return namesakes.size() == 1 ? std::optional(namesakes[0]) : std::nullopt;
}

std::optional<NodeId> find_this_host(const Fabric& fabric) {
    if (const auto node = find_host(fabric, host::name())) return node;
    std::vector<host::IpAddress> addresses;
    for (const host::Interface& interface : host::list_interfaces()) {
        if (interface.loopback) continue;
        if (const auto node = fabric.find_host(interface.address.text())) return node;
        addresses.push_back(interface.address);
    }
    return find_by_addresses(fabric, addresses);
}

}  // namespace yuba::job
