#include "apps/node/session.h"

#include "apps/node/application.h"
#include "apps/node/crash.h"
#include "apps/node/duplicates.h"
#include "apps/node/outbox.h"
#include "apps/node/residue.h"
#include "crypto/secret.h"
#include "hal/board.h"
#include "hal/stack.h"
#include "hal/timer.h"

_Static_assert(WIRE_MAX_MESSAGE_BYTES == WIRE_MAX_PLAINTEXT_BYTES + AEAD_TAG_BYTES,
               "a message is a plaintext and a tag");

static noise_session keys;
static trust_peer peer;
// The last nonce used for encryption. It only increases, so no nonce encrypts two messages.
static uint32_t nonce;
static _Alignas(4) uint8_t outgoing[SESSION_MAX_REPLY_BYTES + AEAD_TAG_BYTES] MEMORY_LARGE;
// The stored reply's size. Beyond it, `outgoing` may hold plaintext that the application used as scratch.
static size_t reply_size;
static uint32_t last_traffic_ms;
static bool has_public_statistics;

// As responder: the initiator is a node, so its DATA requests are the greeting and then its queued messages.
static bool initiator_is_node;

// As initiator: a request awaits its reply; the peer has rejected it with an ERROR; a lost session must be renewed.
static bool request_pending, request_rejected, renewal_enabled;

// The reply to SESSION.
typedef struct {
    uint32_t role, exchange_count;
    uint32_t hash[BLAKE2S_WORDS];
    uint32_t handshake_cycles;
    handshake_cost cost;
    uint32_t exchange_cycles;
} session_status;

static session_status status;

static void replace_session(const noise_session *new_keys, const trust_peer *new_peer, wire_role role)
{
    link_clear_slot(LINK_SLOT_SESSION);
    keys = *new_keys, peer = *new_peer;
    nonce = 0, last_traffic_ms = timer_get_ms();
    request_pending = request_rejected = false, renewal_enabled = role == ROLE_INITIATOR;
    status.role = role, status.exchange_count = 0, status.exchange_cycles = 0;
    memcpy(status.hash, keys.hash, sizeof status.hash);
    board_show_connected(true);
}

// The stored reply is ciphertext, so it is kept for a peer that retransmits its last request.
static void wipe_keys(void)
{
    secret_wipe(&keys, sizeof keys);
    secret_wipe(outgoing + reply_size, sizeof outgoing - reply_size);
    residue_mark_stack();
    status.role = ROLE_NONE;
    board_show_connected(false);
}

// Returns the associated data of `request`. A command's is its type, so that DATA cannot be relabelled as a command.
static uint8_t get_label(const message *request)
{
    return request->type == TYPE_DATA ? 0 : request->type;
}

static void send_reply(const message *request, size_t size, uint8_t label)
{
    noise_seal(outgoing, size, &keys, nonce, label);
    reply_size = size + AEAD_TAG_BYTES;
    link_reply(LINK_SLOT_SESSION, request, outgoing, reply_size);
}

// `request_nonce` is above `nonce`. The link retransmits the request until the session ends or the reply arrives.
static void send_request(uint32_t request_nonce, size_t size)
{
    nonce = request_nonce;
    noise_seal(outgoing, size, &keys, nonce, 0);
    link_request(LINK_SLOT_SESSION, TYPE_DATA, nonce, outgoing, size + AEAD_TAG_BYTES);
    request_pending = true;
}

// A non-empty request returns the statistics.
size_t session_handle_ping(uint8_t *reply, const session_request *request)
{
    if (request->size == 0)
        return 0;
    uint32_t stack_bytes = peer.is_paired ? stack_get_used_bytes() : 0;
    memcpy(reply, &status, sizeof status);
    memcpy(reply + sizeof status, &stack_bytes, sizeof stack_bytes);
    return sizeof status + sizeof stack_bytes;
}

size_t session_handle_data(uint8_t *reply, const session_request *request)
{
    if (!peer.is_paired) {
        memcpy(reply, request->bytes, request->size);
        return request->size;
    }
    if (initiator_is_node && (nonce == WIRE_GREETING_NONCE || duplicates_check_and_record(peer.fingerprint, nonce)))
        return 0;
    size_t size = application_handle_request(reply, request->bytes, request->size);
    return size < WIRE_MAX_PLAINTEXT_BYTES ? size : WIRE_MAX_PLAINTEXT_BYTES;
}

static void end_exchange(const message *received)
{
    secret_wipe(received->payload, received->size);
    last_traffic_ms = timer_get_ms();
    if ((received->type & ~WIRE_REPLY_FLAG) == TYPE_DATA) {
        status.exchange_count++;
        status.exchange_cycles = timer_get_work_cycles() - received->start_cycles;
    }
}

void session_accept(const noise_session *new_keys, const trust_peer *new_peer, const message *finish, bool peer_is_node)
{
    replace_session(new_keys, new_peer, ROLE_RESPONDER);
    initiator_is_node = peer_is_node;
    send_reply(finish, 0, 0);
}

void session_open(const noise_session *new_keys, const trust_peer *new_peer)
{
    static const char greeting[] = "hello";
    replace_session(new_keys, new_peer, ROLE_INITIATOR);
    memcpy(outgoing, greeting, sizeof greeting - 1);
    send_request(WIRE_GREETING_NONCE, sizeof greeting - 1);
}

void session_end(void)
{
    // A handler that was interrupted may have left plaintext in place of the stored reply.
    link_clear_slot(LINK_SLOT_SESSION);
    reply_size = 0;
    wipe_keys();
}

void session_reset(void)
{
    session_end();
    peer = (trust_peer){0}, status = (session_status){0};
}

const uint32_t *session_get_hash(void)
{
    return status.hash;
}

const uint8_t *session_get_peer(void)
{
    return peer.is_paired ? peer.fingerprint : NULL;
}

bool session_is_established(void)
{
    return status.role != ROLE_NONE;
}

bool session_needs_handshake(void)
{
    return renewal_enabled && (status.role == ROLE_NONE || request_rejected) && outbox_get_id(peer.fingerprint) != 0;
}

bool session_queue_message(const void *bytes, size_t size)
{
    return peer.is_paired && outbox_push(peer.fingerprint, session_is_established(), bytes, size);
}

void session_publish_statistics(void)
{
    has_public_statistics = true;
}

bool session_has_public_statistics(void)
{
    return has_public_statistics;
}

void session_poll(uint32_t *max_sleep_ms)
{
    if (status.role == ROLE_NONE)
        return;
    if (link_check_timeout(last_traffic_ms, SESSION_IDLE_TIMEOUT_MS, max_sleep_ms)) {
        if (status.role == ROLE_INITIATOR)
            link_clear_slot(LINK_SLOT_SESSION);
        wipe_keys();
        link_notify(NOTICE_STARTED);
    } else if (status.role == ROLE_INITIATOR && !request_pending) {
        // A message's ID is its nonce, by which the peer recognises it in a later session.
        uint32_t id = outbox_get_id(peer.fingerprint);
        if (id > nonce) {
            send_request(id, outbox_peek(outgoing, peer.fingerprint));
        } else if (id != 0) {
            // The IDs have wrapped. The next session starts at once.
            session_end();
            *max_sleep_ms = 0;
        }
    }
}

void session_record_cost(const handshake_cost *cost)
{
    const uint32_t *messages = cost->cpu.messages;
    status.cost = *cost;
    status.handshake_cycles = cost->cpu.ephemeral + messages[0] + messages[1] + messages[2];
}

void session_on_request(const message *request, session_handler *handle, bool requires_pairing)
{
    bool is_close = request->type == TYPE_CLOSE;
    // A responder's only request has a nonce that none of its replies can have.
    wire_role required_role = ROLE_RESPONDER;
    if (is_close && status.role == ROLE_INITIATOR && request->nonce == WIRE_MAX_NONCE)
        required_role = ROLE_INITIATOR;
    if (status.role != required_role) {
        link_reject(request, ERROR_NO_SESSION, 0);
    } else if (requires_pairing && !peer.is_paired) {
        link_reject(request, ERROR_UNKNOWN_PEER, true);
    } else if (peer.is_paired && request->type == TYPE_DATA && crash_is_app_stopped()) {
        link_reject(request, ERROR_APP_STOPPED, 0);
    } else if (request->nonce <= nonce) {
        link_reject(request, ERROR_REPLAY, 0);
    } else if (!noise_open(request->payload, request->size, &keys, request->nonce, get_label(request))) {
        link_reject(request, ERROR_AUTHENTICATION, 0);
    } else {
        nonce = request->nonce;
        session_request plaintext = {peer.fingerprint, request->payload, request->size - AEAD_TAG_BYTES};
        size_t size = handle(outgoing, &plaintext);
        // The main loop ends the session after a crash.
        if (crash_is_pending())
            link_reject(request, ERROR_NO_SESSION, 0);
        else
            send_reply(request, size, get_label(request));
        end_exchange(request);
        if (request->type == TYPE_REVOKE)
            peer.is_paired = peers_contain(peer.fingerprint);
        if (is_close || (request->type == TYPE_REVOKE && !peer.is_paired)) {
            renewal_enabled = false;
            wipe_keys();
        }
    }
}

void session_on_reply(const message *reply)
{
    // An ERROR is not authenticated, so the message stays queued, and the session lasts until a handshake replaces it.
    if (reply->type == TYPE_ERROR) {
        request_rejected = true;
    } else if (noise_open(reply->payload, reply->size, &keys, nonce, 0)) {
        end_exchange(reply);
        link_clear_slot(LINK_SLOT_SESSION);
        outbox_remove(peer.fingerprint, nonce);
        request_pending = request_rejected = false;
    }
}

void session_send_status(const message *request)
{
    session_status report = status;
    if (!has_public_statistics) {
        report.handshake_cycles = report.exchange_cycles = 0;
        memset(&report.cost.cpu, 0, sizeof report.cost.cpu);
    }
    link_reply_unstored(request, &report, sizeof report);
}
