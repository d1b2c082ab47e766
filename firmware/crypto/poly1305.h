// Poly1305 (RFC 8439, section 2.5) on input that is zero-padded to complete blocks, as the AEAD requires.
#ifndef CRYPTO_POLY1305_H
#define CRYPTO_POLY1305_H

#include <stddef.h>
#include <stdint.h>

#define POLY1305_KEY_WORDS 8
#define POLY1305_TAG_WORDS 4

typedef struct {
    uint32_t r[4];
    uint32_t pad[4];
    uint32_t sum[5];
} poly1305;

void poly1305_start(poly1305 *mac, const uint32_t key[POLY1305_KEY_WORDS]);
void poly1305_absorb_padded(poly1305 *mac, const void *message, size_t size);
// Wipes `mac`.
void poly1305_finish(uint32_t tag[POLY1305_TAG_WORDS], poly1305 *mac);

#endif
