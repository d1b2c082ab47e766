// The node's one established session.
#ifndef NODE_SESSION_H
#define NODE_SESSION_H

#include "apps/node/trust.h"

// A session, or an unfinished handshake, is wiped after this long without an authentic message.
#define SESSION_IDLE_TIMEOUT_MS 3600000
// The longest reply is FETCH's: a message ID and a message.
#define SESSION_MAX_REPLY_BYTES (WIRE_MESSAGE_ID_BYTES + WIRE_MAX_PLAINTEXT_BYTES)

// The plaintext of an authentic request, and its sender. Both pointers are word-aligned.
typedef struct {
    const uint8_t *fingerprint, *bytes;
    size_t size;
} session_request;

// Executes `request`, writes at most SESSION_MAX_REPLY_BYTES to the word-aligned `reply`, and returns their count.
typedef size_t session_handler(uint8_t *reply, const session_request *request);

// A handshake's cycle counts, in the layout of the reply to SESSION.
typedef struct {
    struct {
        uint32_t ephemeral, messages[3];
    } cpu;
    struct {
        uint32_t ephemeral, exchanges[NOISE_EXCHANGE_COUNT];
    } accelerator;
} handshake_cost;

// Both replace the session. The responder calls session_accept, which replies to `finish`; `peer_is_node` is true if
// message 1 had the node flag. The initiator calls session_open after that reply, which sends the greeting.
void session_accept(const noise_session *keys, const trust_peer *peer, const message *finish, bool peer_is_node);
void session_open(const noise_session *keys, const trust_peer *peer);
// Wipes the keys. The outbox, the log and session_get_peer() are unchanged.
void session_end(void);
// Ends the session, and clears session_get_peer() and the statistics.
void session_reset(void);
void session_record_cost(const handshake_cost *cost);

// Returns the fingerprint of the last session's peer, even after that session has ended, or NULL if it is not paired.
const uint8_t *session_get_peer(void);
// Returns the handshake hash of the current or last session.
const uint32_t *session_get_hash(void);
bool session_is_established(void);
// Returns true if the node was the initiator, has lost that session, and has a queued message for its peer.
bool session_needs_handshake(void);
// Queues a message for session_get_peer(). Returns false if that is NULL, or if outbox_push fails.
bool session_queue_message(const void *bytes, size_t size);

// CPU cycle counts and the stack's high-water mark depend on the application's code paths, directly or through the
// caches, so SESSION and STATE report 0. An application whose paths never depend on plaintext may publish them.
void session_publish_statistics(void);
bool session_has_public_statistics(void);

// Sends the next queued message as initiator, and ends an idle session. Reduces `*max_sleep_ms` to the idle timeout.
void session_poll(uint32_t *max_sleep_ms);

// Authenticates and decrypts `request`, passes it to `handle`, and sends the encrypted reply. If `requires_pairing`, it
// rejects a guest's request.
void session_on_request(const message *request, session_handler *handle, bool requires_pairing);
// The handlers of DATA and PING. A guest's DATA is echoed, and never reaches the application.
session_handler session_handle_data, session_handle_ping;
void session_on_reply(const message *reply);
void session_send_status(const message *request);

#endif
