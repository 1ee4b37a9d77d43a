#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "link/call.h"

namespace yuba::link {

// Each of the handshake's four messages.
struct Greeting {
    enum class Step : uint8_t { hello, challenge, proof, welcome, refusal };

    std::array<char, 4> magic{'Y', 'U', 'B', 'A'};
    uint8_t version = wire_version;
    Step step = Step::hello;
    PortId port = any_port;  // the called end's
    uint64_t generation = 0;
    EndpointId called = 0;
    std::array<unsigned char, 24> nonce{};
    std::array<unsigned char, 80> sealed{};  // the sender's address, under the key of this handshake
};
static_assert(sizeof(Greeting) == 128 && std::has_unique_object_representations_v<Greeting>);

// Both ends prove that they know the called endpoint's token, without sending it. Does no I/O.
//
// The key is a hash of the token, the hello and the challenge's nonce. From the challenge on, each message carries its
// sender's address sealed under that key, so the called end also learns how to call back.
class Handshake {
public:
    // The calling end.
    Handshake(const Address& own, const Address& called, uint64_t generation, PortId called_port = any_port);
    // The called end.
    explicit Handshake(const Address& own);

    [[nodiscard]] const Greeting& hello() const { return hello_; }
    // Returns the reply, if one is due. Throws a ProtocolError if the other end does not belong here.
    std::optional<Greeting> answer(const Greeting& received);

    [[nodiscard]] bool is_done() const { return expected_ > Greeting::Step::welcome; }
    // Whether the other end has proved itself, which makes `peer` trustworthy.
    [[nodiscard]] bool is_proven() const { return expected_ > Greeting::Step::proof; }
    [[nodiscard]] const Address& peer() const { return peer_; }

private:
    void derive_key(const Token& token, const Greeting& challenge);
    [[nodiscard]] Greeting sealed(Greeting greeting) const;
    [[nodiscard]] Address unsealed(const Greeting& greeting) const;

    Address own_;
    Address peer_;
    Greeting hello_;
    Greeting::Step expected_;
    std::array<unsigned char, 32> key_{};
};

}  // namespace yuba::link
