#include "crypto/poly1305.h"

#include "crypto/secret.h"

#define BLOCK_BYTES 16

void poly1305_start(poly1305 *mac, const uint32_t key[POLY1305_KEY_WORDS])
{
    mac->r[0] = key[0] & 0x0fffffff;
    for (int i = 1; i < 4; i++)
        mac->r[i] = key[i] & 0x0ffffffc;
    memory_move_words(mac->pad, key + 4, 4);
    mac->sum[0] = mac->sum[1] = mac->sum[2] = mac->sum[3] = mac->sum[4] = 0;
}

static uint64_t multiply(uint32_t a, uint32_t b)
{
    return (uint64_t)a * b;
}

// sum = (sum + block + 2^128) * r, modulo 2^130 - 5, in 32-bit limbs. sum[4] <= 4 before and after.
__attribute__((hot, noinline)) static void absorb_block(poly1305 *mac, const memory_word block[4])
{
    uint32_t *sum = mac->sum;
    uint64_t carry = (uint64_t)sum[0] + block[0];
    uint32_t a0 = carry;
    uint32_t a1 = carry = (carry >> 32) + sum[1] + block[1];
    uint32_t a2 = carry = (carry >> 32) + sum[2] + block[2];
    uint32_t a3 = carry = (carry >> 32) + sum[3] + block[3];
    uint32_t a4 = (carry >> 32) + sum[4] + 1; // <= 6

    // Each r < 2^28. The upper three are multiples of 4, so r * 2^128 = r / 4 * 5 exactly, which is < 1.25 * 2^28.
    uint32_t r0 = mac->r[0], r1 = mac->r[1], r2 = mac->r[2], r3 = mac->r[3];
    uint32_t w1 = r1 + (r1 >> 2), w2 = r2 + (r2 >> 2), w3 = r3 + (r3 >> 2);

    // Each column is below 4.75 * 2^60 + 2^33, and a4 * w below 2^31.
    uint64_t c0 = multiply(a0, r0) + multiply(a1, w3) + multiply(a2, w2) + multiply(a3, w1);
    uint64_t c1 = multiply(a0, r1) + multiply(a1, r0) + multiply(a2, w3) + multiply(a3, w2) + a4 * w1;
    uint64_t c2 = multiply(a0, r2) + multiply(a1, r1) + multiply(a2, r0) + multiply(a3, w3) + a4 * w2;
    uint64_t c3 = multiply(a0, r3) + multiply(a1, r2) + multiply(a2, r1) + multiply(a3, r0) + a4 * w3;
    uint32_t top = a4 * r0 + (uint32_t)(c3 >> 32); // < 10 * 2^28 + 1, so top / 4 * 5 fits

    sum[0] = carry = c0 + (top >> 2) * 5;
    sum[1] = carry = c1 + (carry >> 32);
    sum[2] = carry = c2 + (carry >> 32);
    sum[3] = carry = (uint32_t)c3 + (carry >> 32);
    sum[4] = (top & 3) + (carry >> 32);
}

void poly1305_absorb_padded(poly1305 *mac, const void *message, size_t size)
{
    const uint8_t *next = message;
    if (memory_is_aligned(next))
        for (; size >= BLOCK_BYTES; next += BLOCK_BYTES, size -= BLOCK_BYTES)
            absorb_block(mac, (const memory_word *)next);
    while (size > 0) {
        size_t chunk_size = size < BLOCK_BYTES ? size : BLOCK_BYTES;
        uint32_t padded[4] = {0};
        memcpy(padded, next, chunk_size);
        absorb_block(mac, padded);
        next += chunk_size, size -= chunk_size;
    }
}

void poly1305_finish(uint32_t tag[POLY1305_TAG_WORDS], poly1305 *mac)
{
    // sum < 2p, and sum >= p exactly when sum + 5 reaches 2^130. Modulo 2^128, subtracting p is adding 5.
    uint64_t carry = 5;
    for (int i = 0; i < 4; i++)
        carry = (carry + mac->sum[i]) >> 32;
    carry = ((uint32_t)carry + mac->sum[4]) / 4 * 5;
    for (int i = 0; i < 4; i++) {
        carry += (uint64_t)mac->sum[i] + mac->pad[i];
        tag[i] = carry;
        carry >>= 32;
    }
    secret_wipe(mac, sizeof *mac);
}
