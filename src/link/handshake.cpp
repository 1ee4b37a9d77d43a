#include "link/handshake.h"

#include <sodium.h>

#include "base/error.h"

namespace yuba::link {
namespace {

using Step = Greeting::Step;

static_assert(sizeof(Greeting::sealed) == sizeof(Address) + crypto_secretbox_MACBYTES);

Greeting with_fresh_nonce(Greeting greeting) {
    randombytes_buf(greeting.nonce.data(), greeting.nonce.size());
    return greeting;
}

// A key serves one handshake, so the step is nonce enough, and keeps a message from being played back as another.
std::array<unsigned char, crypto_secretbox_NONCEBYTES> seal_nonce(Step step) { return {static_cast<uint8_t>(step)}; }

}  // namespace

Handshake::Handshake(const Address& own, const Address& called, uint64_t generation, PortId called_port)
    : own_(own),
      peer_(called),
      hello_(with_fresh_nonce({.port = called_port, .generation = generation, .called = called.id()})),
      expected_(Step::challenge) {}

Handshake::Handshake(const Address& own) : own_(own), expected_(Step::hello) {}

std::optional<Greeting> Handshake::answer(const Greeting& received) {
    if (received.magic != hello_.magic) throw ProtocolError("another program answers");
    if (received.version != wire_version) throw ProtocolError("it speaks wire version {}", received.version);
    if (received.step != expected_) throw ProtocolError("another process answers");

    switch (received.step) {
        case Step::hello: {
            if (received.called != own_.id()) throw ProtocolError("it calls another process");
            hello_ = received;
            const Greeting challenge = with_fresh_nonce({.step = Step::challenge});
            derive_key(own_.token, challenge);
            expected_ = Step::proof;
            return sealed(challenge);
        }
        case Step::challenge:
            derive_key(peer_.token, received);
            peer_ = unsealed(received);
            expected_ = Step::welcome;
            return sealed({.step = Step::proof});
        default:
            peer_ = unsealed(received);
            expected_ = Step::refusal;
            return received.step == Step::proof ? std::optional(sealed({.step = Step::welcome})) : std::nullopt;
    }
}

void Handshake::derive_key(const Token& token, const Greeting& challenge) {
    crypto_generichash_state state;
    crypto_generichash_init(&state, token.data(), token.size(), key_.size());
    crypto_generichash_update(&state, reinterpret_cast<const unsigned char*>(&hello_), sizeof hello_);
    crypto_generichash_update(&state, challenge.nonce.data(), challenge.nonce.size());
    crypto_generichash_final(&state, key_.data(), key_.size());
}

Greeting Handshake::sealed(Greeting greeting) const {
    crypto_secretbox_easy(greeting.sealed.data(), reinterpret_cast<const unsigned char*>(&own_), sizeof own_,
                          seal_nonce(greeting.step).data(), key_.data());
    return greeting;
}

Address Handshake::unsealed(const Greeting& greeting) const {
    std::array<unsigned char, sizeof(Address)> bytes{};
    if (crypto_secretbox_open_easy(bytes.data(), greeting.sealed.data(), greeting.sealed.size(),
                                   seal_nonce(greeting.step).data(), key_.data()) != 0) {
        throw ProtocolError("it does not know the token");
    }
    return Address::parse(std::as_bytes(std::span(bytes)));
}

}  // namespace yuba::link
