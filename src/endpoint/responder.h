#pragma once

#include <boost/container/deque.hpp>
#include <vector>

#include "endpoint/peer.h"
#include "endpoint/regions.h"

namespace yuba::endpoint {

// One peer's accesses to this endpoint's memory: carries each out as it arrives, and replies in the same order.
class Responder {
public:
    Responder(Peer& peer, const Regions& regions, List<Operation>& finished)
        : peer_(peer), regions_(regions), finished_(finished) {
        expect_request();
    }
    Responder(const Responder&) = delete;
    Responder& operator=(const Responder&) = delete;

    // The next bytes of the peer's requests, cut anywhere. Throws a ProtocolError.
    void take(std::span<const std::byte> bytes);
    [[nodiscard]] std::span<std::byte> landing() const { return is_writing() ? walk_.ahead() : std::span<std::byte>(); }

    // Writes what the outlet takes, and returns whether that was anything.
    bool advance();
    [[nodiscard]] bool has_backlog() const { return !replies_.empty() || owes_reply_; }

    // The region is about to go.
    void let_go_of(const Region& region);

private:
    enum class Stage : uint8_t { request, extents, operands };

    struct Reply {  // NOLINT(bugprone-exception-escape): as for Walk
        uint64_t number = 0;
        bool is_refusal = false;
        size_t remaining = 0;
        size_t cost = 0;
        link::Hold hold = link::Hold::copy;
        const Region* watched = nullptr;  // its watcher hears `effect` once the last byte has been read
        Effect effect{};
        Walk walk{};
        std::vector<std::byte> copy{};
    };

    [[nodiscard]] bool is_writing() const { return stage_ == Stage::operands && request_.action == Action::write; }
    void expect(Stage stage, void* place, size_t size);
    void expect_request() { expect(Stage::request, &request_, sizeof request_); }
    void end_stage();
    void admit();
    void carry_out();
    void update();
    [[nodiscard]] Effect effect();
    void reply_with(Reply reply);
    size_t write_piece(Reply& reply);
    void detach(Reply& reply);
    void notify(const Region& region, const Effect& effect);

    Peer& peer_;
    const Regions& regions_;
    List<Operation>& finished_;

    // The request that is coming in.
    Stage stage_ = Stage::request;
    std::byte* place_ = nullptr;
    size_t wanted_ = 0;
    Request request_;
    std::vector<Extent> extents_;
    std::vector<std::byte> staged_;   // an update's operands, comparands and old values
    const Region* region_ = nullptr;  // the first that it names; null if it is refused
    std::byte* start_ = nullptr;
    Walk walk_;

    uint64_t answered_ = 0;
    bool owes_reply_ = false;  // for accesses without results, which one reply confirms together
    bool has_refused_silently_ = false;
    boost::container::deque<Reply> replies_;
    size_t cost_ = 0;
};

}  // namespace yuba::endpoint
