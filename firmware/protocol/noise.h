// The Noise XX handshake (revision 34 of its specification), with the private keys in the accelerator.
//
//   1  -> e
//   2  <- e, ee, s, es
//   3  -> s, se
#ifndef PROTOCOL_NOISE_H
#define PROTOCOL_NOISE_H

#include "crypto/aead.h"
#include "crypto/blake2s.h"
#include "driver/ecc.h"

#define NOISE_PROTOCOL_NAME "Noise_XX_" ECC_NOISE_NAME "_ChaChaPoly_BLAKE2s"

// The messages' lengths with empty payloads.
#define NOISE_SEALED_KEY_BYTES (ECC_PUBLIC_KEY_BYTES + AEAD_TAG_BYTES)
#define NOISE_MESSAGE_1_BYTES ECC_PUBLIC_KEY_BYTES
#define NOISE_MESSAGE_2_BYTES (ECC_PUBLIC_KEY_BYTES + NOISE_SEALED_KEY_BYTES + AEAD_TAG_BYTES)
#define NOISE_MESSAGE_3_BYTES (NOISE_SEALED_KEY_BYTES + AEAD_TAG_BYTES)

typedef struct {
    uint8_t slot;
    uint32_t public_key[ECC_PUBLIC_KEY_WORDS];
} noise_key;

// The result of hashing the five blocks that are the same in every handshake with one prologue.
typedef struct {
    uint32_t hash[BLAKE2S_WORDS];
    hmac_key chain;
} noise_initial_state;

typedef enum { NOISE_EE, NOISE_ES, NOISE_SE, NOISE_EXCHANGE_COUNT } noise_exchange;

typedef struct {
    const noise_key *identity, *ephemeral;
    uint32_t peer_identity[ECC_PUBLIC_KEY_WORDS], peer_ephemeral[ECC_PUBLIC_KEY_WORDS];
    uint32_t hash[BLAKE2S_WORDS], chaining_key[BLAKE2S_WORDS], key[CHACHA20_KEY_WORDS];
    hmac_key chain;
    uint32_t nonce;
    // The operands of the last exchange that was started, for repeating it after a FAULT.
    uint8_t running_slot;
    const uint32_t *running_peer_key;
    // An exchange of this handshake reported a FAULT, whether or not its repetition succeeded.
    bool has_faulted;
    // The last exchange's shared secret, until it is mixed into the chaining key.
    uint32_t secret[ECC_ELEMENT_WORDS];
    uint32_t cycles[NOISE_EXCHANGE_COUNT];
    // After a failure: the accelerator's errors, or zero if the message was not authentic.
    ecc_errors errors;
} noise_handshake;

typedef struct {
    uint32_t send[CHACHA20_KEY_WORDS], receive[CHACHA20_KEY_WORDS];
    uint32_t hash[BLAKE2S_WORDS];
} noise_session;

void noise_prepare(noise_initial_state *initial_state, const void *prologue, size_t size);

// `identity` and `ephemeral` must outlive the handshake. The caller wipes `state` after success or failure.
void noise_start(noise_handshake *state, const noise_initial_state *initial_state, const noise_key *identity,
                 const noise_key *ephemeral);

// Messages are written and read in place. `size` is that of the complete message, and at least NOISE_MESSAGE_n_BYTES.
// The payload follows the keys, and is plaintext before a write and after a read.
void noise_write_1(noise_handshake *state, uint8_t *message, size_t size);
// When it succeeds, noise_read_2 leaves the accelerator running, so noise_write_3 must follow it.
bool noise_read_2(noise_handshake *state, uint8_t *message, size_t size);
bool noise_write_3(noise_handshake *state, uint8_t *message, size_t size);

// noise_read_1 leaves the accelerator running, so noise_write_2 must follow it.
void noise_read_1(noise_handshake *state, const uint8_t *message, size_t size);
bool noise_write_2(noise_handshake *state, uint8_t *message, size_t size);
bool noise_read_3(noise_handshake *state, uint8_t *message, size_t size);

void noise_split(noise_session *session, const noise_handshake *state, bool is_initiator);

// Encrypt and decrypt a transport message in place. `size` is the input's. The caller must never encrypt twice with one
// `nonce`. `label` is one byte of associated data, or 0 for none.
void noise_seal(uint8_t *message, size_t size, const noise_session *session, uint32_t nonce, uint8_t label);
bool noise_open(uint8_t *message, size_t size, const noise_session *session, uint32_t nonce, uint8_t label);

#endif
