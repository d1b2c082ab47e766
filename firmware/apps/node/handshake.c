#include "apps/node/handshake.h"

#include "apps/node/residue.h"
#include "apps/node/session.h"
#include "crypto/secret.h"
#include "hal/timer.h"
#include "protocol/device.h"

// The time for which a handshake that began with the ticket cannot be displaced.
#define RESERVATION_MS 5000
// The minimum time from the start of a handshake until the node initiates a renewal.
#define RENEWAL_INTERVAL_MS 5000
// A node sets the top bit of its message 1's last byte, which the handshake hash then authenticates. X25519 ignores
// that bit of a public key. A SEC 1 point has no unused bit, so there the byte is a payload.
#define NODE_FLAG 0x80
#define NODE_MESSAGE_1_BYTES (NOISE_MESSAGE_1_BYTES + ECC_SEC1)

typedef struct {
    noise_key key;
    ecc_errors errors;
    uint32_t cpu_cycles, accelerator_cycles;
} generated_key;

static noise_initial_state initial_state;
// The next handshake's ephemeral key is generated in advance, while the UART transmits a handshake message.
static generated_key ephemeral, next_ephemeral;
static uint32_t ticket;

static struct {
    enum { STATE_IDLE, STATE_AWAIT_FINISH, STATE_AWAIT_MESSAGE_2, STATE_AWAIT_CONFIRMATION } state;
    uint32_t nonce;
    bool is_reserved;
    // `initiator_is_node` is true for this node or another. `is_renewal` is true if this node renews its session
    // without a CONNECT.
    bool initiator_is_node, is_renewal;
    uint32_t start_ms;
    trust_peer peer;
    noise_handshake noise;
    noise_session keys;
    handshake_cost cost;
    _Alignas(4) uint8_t outgoing[NOISE_MESSAGE_2_BYTES];
} pending;

static uint32_t fault_count;

static ecc_errors count_fault(ecc_errors errors)
{
    if (errors & ECC_ERRORS_FAULT)
        fault_count++;
    return errors;
}

static void generate_next_ephemeral(void)
{
    uint32_t start_cycles = timer_get_work_cycles();
    // The ephemeral keys alternate between two slots.
    next_ephemeral.key.slot = ephemeral.key.slot == FIRST_FREE_SLOT ? FIRST_FREE_SLOT + 1 : FIRST_FREE_SLOT;
    next_ephemeral.errors =
        ECC_RETRY(count_fault(ecc_generate(next_ephemeral.key.public_key, next_ephemeral.key.slot)));
    next_ephemeral.accelerator_cycles = ecc_cycles();
    next_ephemeral.cpu_cycles = timer_get_work_cycles() - start_cycles;
}

// Values that must be unique but need not be secret are words of an ephemeral public key. Word 0 is skipped, because it
// holds SEC 1's prefix.
enum { HELLO_NONCE_WORD = 1, FIRST_TICKET_WORD, NEXT_TICKET_WORD };

static uint32_t get_random_word(const generated_key *source, int word_index)
{
    return source->key.public_key[word_index];
}

// Adds the work cycles since `start_cycles` to the cost of message `message_number`, and returns the current count.
static uint32_t add_message_cycles(int message_number, uint32_t start_cycles)
{
    uint32_t now = timer_get_work_cycles();
    pending.cost.cpu.messages[message_number - 1] += now - start_cycles;
    return now;
}

void handshake_abandon(void)
{
    if (pending.state == STATE_IDLE)
        return;
    link_clear_slot(LINK_SLOT_HANDSHAKE);
    ecc_wipe(ephemeral.key.slot);
    fault_count += pending.noise.has_faulted;
    secret_wipe(&pending.noise, sizeof pending.noise);
    secret_wipe(&pending.keys, sizeof pending.keys);
    residue_mark_stack();
    pending.state = STATE_IDLE;
}

// Starts a handshake with `next_ephemeral`, which the caller must then regenerate. Otherwise rejects `request` and
// returns false.
static bool begin_handshake(const message *request)
{
    if (next_ephemeral.errors)
        generate_next_ephemeral();
    // A key that was generated before the entropy source's failure was detected may be weak.
    ecc_errors errors = next_ephemeral.errors | ecc_noise_health();
    if (errors) {
        device_reject(request, errors);
        return false;
    }
    if (storage_get_state() != STORAGE_OK) {
        link_reject(request, ERROR_STORAGE, storage_get_state());
        return false;
    }
    uint32_t now = timer_get_ms();
    bool is_reserved = request->nonce == ticket;
    if (!is_reserved && pending.state != STATE_IDLE && pending.is_reserved &&
        now - pending.start_ms < RESERVATION_MS) {
        link_reject(request, ERROR_BUSY, BUSY_HANDSHAKE);
        return false;
    }
    handshake_abandon();
    ephemeral = next_ephemeral;
    pending.is_reserved = is_reserved, pending.start_ms = now, pending.is_renewal = false;
    if (is_reserved)
        ticket = get_random_word(&ephemeral, NEXT_TICKET_WORD);
    pending.cost = (handshake_cost){
        .cpu.ephemeral = ephemeral.cpu_cycles,
        .accelerator.ephemeral = ephemeral.accelerator_cycles,
    };
    noise_start(&pending.noise, &initial_state, &trust_identity, &ephemeral.key);
    return true;
}

static void fail_handshake(const message *received)
{
    if (pending.noise.errors)
        device_reject(received, pending.noise.errors);
    else
        link_reject(received, ERROR_AUTHENTICATION, 0);
    // A FAULT that persists through the retries may be caused by a flipped bit in the identity's slot.
    if (pending.noise.errors & (ECC_ERRORS_FAULT | ECC_ERRORS_EMPTY_SLOT))
        storage_reload_key();
    handshake_abandon();
}

// Anyone can make a node initiate, so such a handshake must not end another paired peer's session, and a renewal must
// be with the last peer. Rejects `request` and returns false if either is violated.
static bool check_session_owner(const message *request)
{
    bool is_protected = pending.is_renewal || (pending.initiator_is_node && session_is_established());
    const uint8_t *owner = session_get_peer();
    if (!is_protected || !owner || peers_match_fingerprints(owner, pending.peer.fingerprint))
        return true;
    link_reject(request, ERROR_BUSY, BUSY_SESSION);
    return false;
}

static void derive_session(bool is_initiator)
{
    noise_split(&pending.keys, &pending.noise, is_initiator);
    memcpy(pending.cost.accelerator.exchanges, pending.noise.cycles, sizeof pending.noise.cycles);
}

void handshake_start(void)
{
    noise_prepare(&initial_state, WIRE_PROLOGUE, sizeof WIRE_PROLOGUE - 1);
    generate_next_ephemeral();
    ticket = get_random_word(&next_ephemeral, FIRST_TICKET_WORD);
}

uint32_t handshake_get_fault_count(void)
{
    return fault_count;
}

uint32_t handshake_get_ticket(void)
{
    return ticket;
}

void handshake_on_hello(const message *hello)
{
    if (hello->size < NOISE_MESSAGE_1_BYTES) {
        link_reject(hello, ERROR_BAD_REQUEST, 0);
        return;
    }
    if (!begin_handshake(hello))
        return;
    pending.state = STATE_AWAIT_FINISH;
    pending.nonce = hello->nonce;
    pending.initiator_is_node = hello->size == NODE_MESSAGE_1_BYTES && hello->payload[hello->size - 1] & NODE_FLAG;
    noise_read_1(&pending.noise, hello->payload, hello->size);
    uint32_t start_cycles = add_message_cycles(1, hello->start_cycles);
    if (noise_write_2(&pending.noise, pending.outgoing, NOISE_MESSAGE_2_BYTES))
        link_reply(LINK_SLOT_HANDSHAKE, hello, pending.outgoing, NOISE_MESSAGE_2_BYTES);
    else
        fail_handshake(hello);
    add_message_cycles(2, start_cycles);
    generate_next_ephemeral();
}

static void on_message_3(const message *finish)
{
    bool has_intent =
        finish->size == NOISE_MESSAGE_3_BYTES + 1 && finish->payload[NOISE_SEALED_KEY_BYTES] <= INTENT_PAIR;
    wire_intent intent = has_intent ? finish->payload[NOISE_SEALED_KEY_BYTES] : INTENT_GUEST;
    trust_identify(&pending.peer, pending.noise.peer_identity);
    add_message_cycles(3, finish->start_cycles);
    // The time to write a new peer to flash is excluded from the handshake's cost.
    if ((pending.peer.is_paired && !check_session_owner(finish)) || !trust_admit(&pending.peer, intent, finish)) {
        handshake_abandon();
        return;
    }
    uint32_t start_cycles = timer_get_work_cycles();
    derive_session(false);
    session_accept(&pending.keys, &pending.peer, finish, pending.initiator_is_node);
    handshake_abandon();
    add_message_cycles(3, start_cycles);
    session_record_cost(&pending.cost);
}

void handshake_on_finish(const message *finish)
{
    if (pending.state != STATE_AWAIT_FINISH || finish->nonce != pending.nonce) {
        link_reject(finish, ERROR_NO_HANDSHAKE, 0);
    } else if (finish->size < NOISE_MESSAGE_3_BYTES) {
        link_reject(finish, ERROR_BAD_REQUEST, 0);
    } else if (!noise_read_3(&pending.noise, finish->payload, finish->size)) {
        fail_handshake(finish);
    } else {
        on_message_3(finish);
    }
}

static void send_hello(void)
{
    uint32_t start_cycles = timer_get_work_cycles();
    pending.state = STATE_AWAIT_MESSAGE_2;
    pending.nonce = get_random_word(&ephemeral, HELLO_NONCE_WORD);
    pending.initiator_is_node = true;
#if ECC_SEC1
    pending.outgoing[NODE_MESSAGE_1_BYTES - 1] = NODE_FLAG;
#else
    ((uint8_t *)ephemeral.key.public_key)[NODE_MESSAGE_1_BYTES - 1] |= NODE_FLAG;
#endif
    noise_write_1(&pending.noise, pending.outgoing, NODE_MESSAGE_1_BYTES);
    link_request(LINK_SLOT_HANDSHAKE, TYPE_HELLO, pending.nonce, pending.outgoing, NODE_MESSAGE_1_BYTES);
    add_message_cycles(1, start_cycles);
    generate_next_ephemeral();
}

void handshake_on_connect(const message *connect)
{
    if (!begin_handshake(connect))
        return;
    link_reply(LINK_SLOT_OTHER, connect, "", 0);
    send_hello();
}

void handshake_poll(uint32_t *max_sleep_ms)
{
    if (session_needs_handshake() && link_check_timeout(pending.start_ms, RENEWAL_INTERVAL_MS, max_sleep_ms)) {
        // The dummy request has a reply's type, so that a rejection sends no ERROR, and a nonce that is not the ticket.
        if (begin_handshake(&(message){.type = WIRE_REPLY_FLAG, .nonce = ~ticket})) {
            pending.is_renewal = true;
            send_hello();
        }
        pending.start_ms = timer_get_ms();
        *max_sleep_ms = 0;
    } else if (pending.state != STATE_IDLE &&
               link_check_timeout(pending.start_ms, SESSION_IDLE_TIMEOUT_MS, max_sleep_ms)) {
        handshake_abandon();
    }
}

static void on_message_2(const message *reply)
{
    if (reply->size < NOISE_MESSAGE_2_BYTES || !noise_read_2(&pending.noise, reply->payload, reply->size)) {
        fail_handshake(reply);
        return;
    }
    trust_identify(&pending.peer, pending.noise.peer_identity);
    uint32_t start_cycles = add_message_cycles(2, reply->start_cycles);
    size_t size = NOISE_MESSAGE_3_BYTES + pending.peer.is_paired;
    pending.outgoing[NOISE_SEALED_KEY_BYTES] = INTENT_PAIRED;
    pending.state = STATE_AWAIT_CONFIRMATION;
    if (!noise_write_3(&pending.noise, pending.outgoing, size)) {
        fail_handshake(reply);
        return;
    }
    // No ERROR is sent for a reply, so the rejection refers to the node's HELLO.
    message hello = {.type = TYPE_HELLO, .nonce = pending.nonce};
    if (!trust_admit(&pending.peer, INTENT_GUEST, &hello) || !check_session_owner(&hello)) {
        handshake_abandon();
        return;
    }
    link_request(LINK_SLOT_HANDSHAKE, TYPE_FINISH, pending.nonce, pending.outgoing, size);
    derive_session(true);
    add_message_cycles(3, start_cycles);
}

static void on_confirmation(const message *reply)
{
    bool is_revoked = pending.peer.is_paired && !peers_contain(pending.peer.fingerprint);
    if (!is_revoked && noise_open(reply->payload, reply->size, &pending.keys, 0, 0)) {
        add_message_cycles(3, reply->start_cycles);
        session_record_cost(&pending.cost);
        session_open(&pending.keys, &pending.peer);
    }
    handshake_abandon();
}

void handshake_on_reply(const message *reply)
{
    if (reply->type == TYPE_ERROR)
        handshake_abandon();
    else if (pending.state == STATE_AWAIT_MESSAGE_2)
        on_message_2(reply);
    else
        on_confirmation(reply);
}
