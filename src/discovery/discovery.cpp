#include "discovery/discovery.h"

#include <algorithm>
#include <bit>
#include <sstream>

#include "discovery/prober.h"
#include "host/name.h"
#include "job/job.h"

// The questions, and their answers:
//   list TICKET TICKET HOST               PORT, then INTERFACE ADDRESS BITS MAC for each attachment
//   probe (ATTACHMENT ADDRESS PORT)...    nothing, once the probes are out
//   heard                                 HOST ATTACHMENT OWN-ATTACHMENT for each
//   measure ATTACHMENT ADDRESS PORT       bits a second
namespace yuba::discovery {
namespace {

host::IpAddress parse_address(const std::string& text) {
    if (const auto address = host::IpAddress::parse(text)) return *address;
    throw ProtocolError("\"{}\" came in place of an address", text);
}

class Surveyor {
public:
    Surveyor(const std::vector<std::string>& hosts, const Ask& ask) : ask_(ask) {
        for (const std::string& name : hosts) survey_.hosts.push_back({name});
    }

    Findings run() && {
        list_attachments();
        Wiring wiring = find_wiring(survey_, probe(plan_probes(survey_)));
        mark_switch_of_two(wiring);
        problems_ = describe_strays(survey_, wiring, probe(plan_tracing(survey_, wiring)));
        Findings findings = assemble_fabric(survey_, wiring, evened_out(measure(wiring)));
        findings.problems.insert(findings.problems.begin(), problems_.begin(), problems_.end());
        return findings;
    }

private:
    [[nodiscard]] Lines ask_all(const Lines& questions) const {
        Lines answers = ask_(questions);
        for (const auto& [host, question] : questions) {
            if (!answers.contains(host)) throw Error("{} fell silent during discovery", survey_.hosts[host].name);
        }
        return answers;
    }

    [[nodiscard]] std::string target_words(const Contact& contact) const {
        return fmt::format(" {} {} {}", contact.from.attachment, survey_[contact.to].address.text(),
                           survey_.hosts[contact.to.host].port);
    }

    [[nodiscard]] bool exists(Place place) const {
        return place.host < survey_.hosts.size() && place.attachment < survey_.hosts[place.host].attachments.size();
    }

    void list_attachments() {
        const auto random = std::bit_cast<std::array<Ticket, 2>>(job::random_key())[0];
        Lines questions;
        for (size_t host = 0; host < survey_.hosts.size(); ++host) {
            questions[host] = fmt::format("list {} {} {}", random[0], random[1], host);
        }
        for (const auto& [number, answer] : ask_(questions)) {
            SurveyedHost& host = survey_.hosts[number];
            host.answered = true;
            std::istringstream words(answer);
            words >> host.port;
            std::string interface;
            std::string address;
            std::string mac;
            for (unsigned bits = 0; words >> interface >> address >> bits >> mac;) {
                host.attachments.push_back({interface, parse_address(address), bits, mac == "-" ? "" : mac});
            }
        }
    }

    std::vector<Contact> probe(const std::vector<Contact>& probes) {
        if (probes.empty()) return {};
        Lines orders;
        Lines questions;
        for (const Contact& probe : probes) {
            orders.try_emplace(probe.from.host, "probe").first->second += target_words(probe);
        }
        for (size_t host = 0; host < survey_.hosts.size(); ++host) {
            if (survey_.hosts[host].answered) questions[host] = "heard";
        }
        std::ignore = ask_all(orders);
        std::vector<Contact> heard;
        for (const auto& [host, answer] : ask_all(questions)) {
            std::istringstream words(answer);
            Contact contact{{}, {host, 0}};
            while (words >> contact.from.host >> contact.from.attachment >> contact.to.attachment) {
                if (exists(contact.from) && exists(contact.to)) heard.push_back(contact);
            }
        }
        return heard;
    }

    // Between just two hosts a switch looks like a cable. We take the network that their names lead to for one.
    void mark_switch_of_two(Wiring& wiring) const {
        if (std::ranges::count(survey_.hosts, true, &SurveyedHost::answered) != 2) return;
        for (size_t host = 0; host < survey_.hosts.size(); ++host) {
            if (!survey_.hosts[host].answered) continue;
            const std::vector<host::IpAddress> named = host::look_up(survey_.hosts[host].name);
            for (Segment& segment : wiring.segments) {
                segment.is_switch |= std::ranges::any_of(segment.working, [&](Place place) {
                    return place.host == host && std::ranges::count(named, survey_[place].address) != 0;
                });
            }
        }
    }

    Speeds measure(const Wiring& wiring) {
        Speeds speeds;
        for (const std::vector<Contact>& round : plan_measurements(survey_, wiring)) {
            Lines questions;
            for (const Contact& pair : round) questions[pair.from.host] = "measure" + target_words(pair);
            const Lines answers = ask_all(questions);
            for (const auto& [from, to] : round) {
                topology::BitsPerSecond speed = 0;
                std::istringstream(answers.at(from.host)) >> speed;
                for (const Place place : {from, to}) speeds[place] = std::max(speeds[place], speed);
                if (speed != 0) continue;
                problems_.push_back(fmt::format("{} cannot call {} at {}, so the speed between them is not known",
                                                survey_.hosts[from.host].name, survey_.hosts[to.host].name,
                                                survey_[to].address.text()));
            }
        }
        return speeds;
    }

    const Ask& ask_;
    Survey survey_;
    std::vector<std::string> problems_;
};

std::vector<Target> read_targets(std::istream& words) {
    std::vector<Target> targets;
    std::string address;
    uint16_t port = 0;
    for (size_t attachment = 0; words >> attachment >> address >> port;) {
        targets.push_back({attachment, parse_address(address), port});
    }
    return targets;
}

std::string answer(const Prober& prober, const std::string& question) {
    std::istringstream words(question);
    std::string verb;
    words >> verb;
    std::string text;
    if (verb == "list") {
        text = std::to_string(prober.port());
        for (const auto& [interface, address, bits, mac] : prober.attachments()) {
            text += fmt::format(" {} {} {} {}", interface, address.text(), bits, mac.empty() ? "-" : mac);
        }
    } else if (verb == "probe") {
        prober.probe(read_targets(words));
    } else if (verb == "heard") {
        for (const auto& [from, to] : prober.heard()) {
            text += fmt::format(" {} {} {}", from.host, from.attachment, to.attachment);
        }
    } else {
        text = fmt::format("{:.0f}", prober.measure(read_targets(words).at(0)));
    }
    return text;
}

}  // namespace

Findings discover(const std::vector<std::string>& hosts, const Ask& ask) { return Surveyor(hosts, ask).run(); }

void assist(const Settings& settings, const std::function<std::optional<std::string>()>& hear,
            const std::function<void(const std::string&)>& say) {
    std::optional<std::string> question = hear();
    std::string verb;
    Ticket ticket{};
    size_t host = 0;
    if (!question || !(std::istringstream(*question) >> verb >> ticket[0] >> ticket[1] >> host)) return;
    const Prober prober(settings, ticket, host);
    for (; question; question = hear()) say(answer(prober, *question));
}

}  // namespace yuba::discovery
