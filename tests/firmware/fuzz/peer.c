#include "peer.h"

#include "apps/node/application.h"
#include "apps/node/session.h"
#include "hal/timer.h"

#define TICKET_OFFSET 20

struct peer peer = {.identity.slot = ECC_KEY_SLOTS - 1, .ephemeral.slot = ECC_KEY_SLOTS - 2};
unsigned application_call_count;

void application_start(void) {}
uint32_t application_poll(void) { return TIMER_NO_TIMEOUT; }

size_t application_handle_request(uint8_t echo[WIRE_MAX_PLAINTEXT_BYTES], const uint8_t *request, size_t size)
{
    assert(session_get_peer() && peers_contain(session_get_peer()));
    application_call_count++;
    memcpy(echo, request, size);
    return size;
}

void peer_begin(uint8_t peer_index)
{
    noise_initial_state initial_state;
    assert(!ecc_load(peer.identity.slot, (uint32_t[ECC_ELEMENT_WORDS]){0, 1 + peer_index}));
    assert(!ecc_public_key(peer.identity.public_key, peer.identity.slot));
    assert(!ecc_generate(peer.ephemeral.public_key, peer.ephemeral.slot));
    blake2s(peer.fingerprint, peer.identity.public_key, ECC_PUBLIC_KEY_BYTES);
    noise_prepare(&initial_state, WIRE_PROLOGUE, sizeof WIRE_PROLOGUE - 1);
    noise_start(&peer.noise, &initial_state, &peer.identity, &peer.ephemeral);
}

void peer_write_hello(wire_message *hello, uint32_t nonce, size_t payload_size)
{
    hello->type = TYPE_HELLO, hello->nonce = nonce, hello->size = NOISE_MESSAGE_1_BYTES + payload_size;
    noise_write_1(&peer.noise, hello->bytes, hello->size);
}

bool peer_write_finish(wire_message *finish, noise_session *keys, const void *payload, size_t payload_size)
{
    if (reply.type != (TYPE_HELLO | WIRE_REPLY_FLAG))
        return false;
    assert(reply.size == NOISE_MESSAGE_2_BYTES);
    if (!noise_read_2(&peer.noise, reply.bytes, reply.size))
        return false;
    finish->type = TYPE_FINISH, finish->nonce = reply.nonce, finish->size = NOISE_MESSAGE_3_BYTES + payload_size;
    memcpy(finish->bytes + NOISE_SEALED_KEY_BYTES, payload, payload_size);
    assert(noise_write_3(&peer.noise, finish->bytes, finish->size));
    noise_split(keys, &peer.noise, true);
    return true;
}

bool peer_connect(noise_session *keys, uint8_t peer_index, wire_intent intent)
{
    static wire_message message;
    peer_begin(peer_index);
    peer_write_hello(&message, peer_get_ticket(), 0);
    wire_send(&message);
    assert(peer_write_finish(&message, keys, &(uint8_t){intent}, 1));
    wire_send(&message);
    if (wire_is_rejected(ERROR_UNKNOWN_PEER) || wire_is_rejected(ERROR_STORAGE))
        return false;
    assert(reply.type == (TYPE_FINISH | WIRE_REPLY_FLAG) && noise_open(reply.bytes, reply.size, keys, 0, 0));
    return true;
}

uint32_t peer_get_ticket(void)
{
    uint32_t ticket;
    assert(wire_request(TYPE_STATE, "", 0));
    memcpy(&ticket, reply.bytes + TICKET_OFFSET, sizeof ticket);
    return ticket;
}
