// A node's peer. It uses the firmware's Noise code, with key slots that the node does not use.
#ifndef FUZZ_PEER_H
#define FUZZ_PEER_H

#include "protocol/noise.h"
#include "wire.h"

extern struct peer {
    noise_key identity, ephemeral;
    uint32_t fingerprint[BLAKE2S_WORDS];
    noise_handshake noise;
} peer;

// The number of calls of the node's application, which echoes.
extern unsigned application_call_count;

// Begins a handshake with the identity `peer_index`.
void peer_begin(uint8_t peer_index);
// Both write the initiator's next message. The second first reads `reply`, and returns false if it is not authentic.
void peer_write_hello(wire_message *hello, uint32_t nonce, size_t payload_size);
bool peer_write_finish(wire_message *finish, noise_session *keys, const void *payload, size_t payload_size);
// Runs a complete handshake, and returns whether the node admitted the peer.
bool peer_connect(noise_session *keys, uint8_t peer_index, wire_intent intent);
// Returns the ticket from the node's reply to STATE.
uint32_t peer_get_ticket(void);

#endif
