// BLAKE2s-256 (RFC 7693), with HMAC (RFC 2104) and HKDF (RFC 5869) on it, for keys of 32 bytes.
//
// An output may be the same array as a 32-byte input. The calls share one block buffer, so an interrupt handler
// must not use them.
#ifndef CRYPTO_BLAKE2S_H
#define CRYPTO_BLAKE2S_H

#include <stddef.h>
#include <stdint.h>

#include "hal/arx.h"

#define BLAKE2S_BYTES 32
#define BLAKE2S_IV(parameters) \
    0x6a09e667 ^ (parameters), 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19

// The hash states after a key's two pads. Each further MAC under that key then costs two blocks, not four.
typedef struct {
    uint32_t inner[BLAKE2S_WORDS];
    uint32_t outer[BLAKE2S_WORDS];
} hmac_key;

void blake2s(uint32_t digest[BLAKE2S_WORDS], const void *message, size_t size);

// digest = BLAKE2s(digest || message)
void blake2s_extend(uint32_t digest[BLAKE2S_WORDS], const void *message, size_t size);

void hmac_prepare(hmac_key *prepared, const uint32_t key[BLAKE2S_WORDS]);

// `size` must be above 0: BLAKE2s flags its last block, which for an empty message is the key pad itself.
void hmac(uint32_t mac[BLAKE2S_WORDS], const hmac_key *key, const void *message, size_t size);
void hmac_empty_message(uint32_t mac[BLAKE2S_WORDS], const uint32_t key[BLAKE2S_WORDS]);

// Computes the first 64 bytes of HKDF-Expand with empty info. HKDF-Extract is one HMAC.
void hkdf_expand(uint32_t first[BLAKE2S_WORDS], uint32_t second[BLAKE2S_WORDS], const uint32_t key[BLAKE2S_WORDS]);

#endif
