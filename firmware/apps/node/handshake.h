// The node's ephemeral keys and its one pending handshake. Only a completed handshake changes the session.
#ifndef NODE_HANDSHAKE_H
#define NODE_HANDSHAKE_H

#include "protocol/link.h"

// Generates the first ephemeral key. The self-test must have passed.
void handshake_start(void);
void handshake_abandon(void);
// Initiates when the session needs a handshake, and abandons an idle one. Reduces `*max_sleep_ms` to the next timeout.
void handshake_poll(uint32_t *max_sleep_ms);

// Returns the nonce for a HELLO or CONNECT that other senders cannot displace. It is valid once, so neither a replay
// nor a sender that cannot read the node's replies has it.
uint32_t handshake_get_ticket(void);
// Returns the number of key generations that reported a FAULT since reset, plus the number of ended handshakes in which
// an exchange did. Retries hide most of them from the peer.
uint32_t handshake_get_fault_count(void);

void handshake_on_hello(const message *hello);
void handshake_on_finish(const message *finish);

void handshake_on_connect(const message *connect);
void handshake_on_reply(const message *reply);

#endif
