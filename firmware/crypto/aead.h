// ChaCha20-Poly1305 (RFC 8439, section 2.8). The output may be the input; they may not overlap otherwise.
#ifndef CRYPTO_AEAD_H
#define CRYPTO_AEAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "hal/arx.h"

#define AEAD_TAG_BYTES 16

// Writes size + AEAD_TAG_BYTES bytes.
void aead_seal(uint8_t *sealed, const uint32_t key[CHACHA20_KEY_WORDS], const uint32_t nonce[CHACHA20_NONCE_WORDS],
               const void *associated, size_t associated_size, const uint8_t *plaintext, size_t size);

// Writes size - AEAD_TAG_BYTES bytes if `sealed` is authentic, and nothing otherwise.
bool aead_open(uint8_t *plaintext, const uint32_t key[CHACHA20_KEY_WORDS], const uint32_t nonce[CHACHA20_NONCE_WORDS],
               const void *associated, size_t associated_size, const uint8_t *sealed, size_t size);

#endif
