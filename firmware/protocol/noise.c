// Each exchange starts as soon as its point is known and the accelerator is idle. The CPU waits for the result only
// when no other work is independent of it.
#include "protocol/noise.h"

#include "crypto/secret.h"

#define NONCE(n) ((const uint32_t[CHACHA20_NONCE_WORDS]){0, (n), 0})

static void mix_hash(noise_handshake *state, const void *bytes, size_t size)
{
    blake2s_extend(state->hash, bytes, size);
}

// Precomputes the part of the next mix_key that does not depend on the shared secret.
static void prepare_chain(noise_handshake *state)
{
    hmac_prepare(&state->chain, state->chaining_key);
}

static void mix_key(noise_handshake *state)
{
#if ECC_SEC1
    // Noise uses one length, DHLEN, for public keys and shared secrets, so the secret is padded.
    _Alignas(4) uint8_t padded[ECC_PUBLIC_KEY_BYTES] = {0};
    memcpy(padded + sizeof padded - ECC_ELEMENT_BYTES, state->secret, ECC_ELEMENT_BYTES);
    hmac(state->key, &state->chain, padded, sizeof padded);
    secret_wipe(padded, sizeof padded);
#else
    hmac(state->key, &state->chain, state->secret, ECC_ELEMENT_BYTES);
#endif
    secret_wipe(state->secret, sizeof state->secret);
    hkdf_expand(state->chaining_key, state->key, state->key);
    state->nonce = 0;
}

static void start_exchange(noise_handshake *state, uint8_t slot, const uint32_t *peer_key)
{
    state->running_slot = slot;
    state->running_peer_key = peer_key;
    ecc_exchange_start(slot, peer_key);
}

__attribute__((cold, noinline)) static ecc_errors retry_exchange(noise_handshake *state)
{
    state->has_faulted = true;
    return ECC_RETRY(
        ecc_exchange(state->secret, state->running_slot, state->running_peer_key, ECC_PUBLIC_KEY_BYTES, false));
}

static bool finish_exchange(noise_handshake *state, noise_exchange exchange)
{
    state->errors = ecc_exchange_finish(state->secret);
    if (state->errors & ECC_ERRORS_FAULT)
        state->errors = retry_exchange(state);
    state->cycles[exchange] = ecc_cycles();
    return !state->errors;
}

// `size` includes the tag, here and below.
static void seal_and_hash(noise_handshake *state, uint8_t *sealed, const void *plaintext, size_t size)
{
    aead_seal(sealed, state->key, NONCE(state->nonce++), state->hash, BLAKE2S_BYTES, plaintext, size - AEAD_TAG_BYTES);
    mix_hash(state, sealed, size);
}

static void write_ephemeral(noise_handshake *state, uint8_t *message)
{
    memcpy(message, state->ephemeral->public_key, ECC_PUBLIC_KEY_BYTES);
    mix_hash(state, message, ECC_PUBLIC_KEY_BYTES);
}

// Starts `ee`.
static void read_ephemeral(noise_handshake *state, const uint8_t *message)
{
    memcpy(state->peer_ephemeral, message, ECC_PUBLIC_KEY_BYTES);
    start_exchange(state, state->ephemeral->slot, state->peer_ephemeral);
    mix_hash(state, message, ECC_PUBLIC_KEY_BYTES);
}

// The responder's `es`, or the initiator's `se`.
static void start_identity_exchange(noise_handshake *state)
{
    start_exchange(state, state->identity->slot, state->peer_ephemeral);
}

// `exchange` is running.
static bool write_identity(noise_handshake *state, uint8_t *message, size_t size, noise_exchange exchange)
{
    uint8_t *payload = message + NOISE_SEALED_KEY_BYTES;
    seal_and_hash(state, message, state->identity->public_key, NOISE_SEALED_KEY_BYTES);
    prepare_chain(state);
    if (!finish_exchange(state, exchange))
        return false;
    mix_key(state);
    seal_and_hash(state, payload, payload, size - NOISE_SEALED_KEY_BYTES);
    return true;
}

// Returns with the secret of `exchange` in `state`, for read_payload to mix in.
static bool read_identity(noise_handshake *state, const uint8_t *message, noise_exchange exchange)
{
    if (!aead_open((uint8_t *)state->peer_identity, state->key, NONCE(state->nonce), state->hash, BLAKE2S_BYTES,
                   message, NOISE_SEALED_KEY_BYTES))
        return false;
    // The peer's key is public: the driver validates it, and the node looks it up.
    SECRET_DECLASSIFY(state->peer_identity, ECC_PUBLIC_KEY_BYTES);
    start_exchange(state, state->ephemeral->slot, state->peer_identity);
    mix_hash(state, message, NOISE_SEALED_KEY_BYTES);
    prepare_chain(state);
    return finish_exchange(state, exchange);
}

static bool read_payload(noise_handshake *state, uint8_t *sealed, size_t size)
{
    uint32_t previous_hash[BLAKE2S_WORDS];
    mix_key(state);
    memcpy(previous_hash, state->hash, sizeof previous_hash);
    mix_hash(state, sealed, size);
    return aead_open(sealed, state->key, NONCE(state->nonce++), previous_hash, sizeof previous_hash, sealed, size);
}

void noise_prepare(noise_initial_state *initial_state, const void *prologue, size_t size)
{
    _Static_assert(sizeof NOISE_PROTOCOL_NAME - 1 > BLAKE2S_BYTES, "a shorter name is padded, not hashed");
    blake2s(initial_state->hash, NOISE_PROTOCOL_NAME, sizeof NOISE_PROTOCOL_NAME - 1);
    hmac_prepare(&initial_state->chain, initial_state->hash);
    blake2s_extend(initial_state->hash, prologue, size);
}

void noise_start(noise_handshake *state, const noise_initial_state *initial_state, const noise_key *identity,
                 const noise_key *ephemeral)
{
    state->identity = identity;
    state->ephemeral = ephemeral;
    state->chain = initial_state->chain;
    state->errors = 0;
    state->has_faulted = false;
    memcpy(state->hash, initial_state->hash, sizeof state->hash);
}

void noise_write_1(noise_handshake *state, uint8_t *message, size_t size)
{
    write_ephemeral(state, message);
    mix_hash(state, message + ECC_PUBLIC_KEY_BYTES, size - ECC_PUBLIC_KEY_BYTES);
}

void noise_read_1(noise_handshake *state, const uint8_t *message, size_t size)
{
    read_ephemeral(state, message);
    mix_hash(state, message + ECC_PUBLIC_KEY_BYTES, size - ECC_PUBLIC_KEY_BYTES);
}

bool noise_write_2(noise_handshake *state, uint8_t *message, size_t size)
{
    write_ephemeral(state, message);
    if (!finish_exchange(state, NOISE_EE))
        return false;
    start_identity_exchange(state);
    mix_key(state);
    return write_identity(state, message + ECC_PUBLIC_KEY_BYTES, size - ECC_PUBLIC_KEY_BYTES, NOISE_ES);
}

bool noise_read_2(noise_handshake *state, uint8_t *message, size_t size)
{
    const size_t keys_size = ECC_PUBLIC_KEY_BYTES + NOISE_SEALED_KEY_BYTES;
    read_ephemeral(state, message);
    if (!finish_exchange(state, NOISE_EE))
        return false;
    mix_key(state);
    if (!read_identity(state, message + ECC_PUBLIC_KEY_BYTES, NOISE_ES))
        return false;
    start_identity_exchange(state);
    if (read_payload(state, message + keys_size, size - keys_size))
        return true;
    finish_exchange(state, NOISE_SE);
    return false;
}

bool noise_write_3(noise_handshake *state, uint8_t *message, size_t size)
{
    return write_identity(state, message, size, NOISE_SE);
}

bool noise_read_3(noise_handshake *state, uint8_t *message, size_t size)
{
    return read_identity(state, message, NOISE_SE) &&
           read_payload(state, message + NOISE_SEALED_KEY_BYTES, size - NOISE_SEALED_KEY_BYTES);
}

void noise_split(noise_session *session, const noise_handshake *state, bool is_initiator)
{
    uint32_t *first = is_initiator ? session->send : session->receive;
    uint32_t *second = is_initiator ? session->receive : session->send;
    hmac_empty_message(second, state->chaining_key);
    hkdf_expand(first, second, second);
    memcpy(session->hash, state->hash, sizeof session->hash);
}

void noise_seal(uint8_t *message, size_t size, const noise_session *session, uint32_t nonce, uint8_t label)
{
    aead_seal(message, session->send, NONCE(nonce), &label, label != 0, message, size);
}

bool noise_open(uint8_t *message, size_t size, const noise_session *session, uint32_t nonce, uint8_t label)
{
    return aead_open(message, session->receive, NONCE(nonce), &label, label != 0, message, size);
}
