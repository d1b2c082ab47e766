// A software implementation of hal/arx.h, for native builds.
#include "hal/arx.h"

#include "crypto/blake2s.h"
#include "crypto/secret.h"

#define DOUBLE_ROUNDS 10

static const uint8_t sigma[DOUBLE_ROUNDS][ARX_BLOCK_WORDS] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4}, {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13}, {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11}, {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5}, {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

static uint32_t message[ARX_BLOCK_WORDS];
uint32_t *const arx_message = message;

static uint32_t rotate_right(uint32_t word, int bits)
{
    return word >> bits | word << (32 - bits);
}

// ChaCha20's rounds are BLAKE2s's with other rotations and a message of zeros.
static void run_rounds(uint32_t v[ARX_BLOCK_WORDS], const uint8_t rotations[4])
{
    for (int round = 0; round < DOUBLE_ROUNDS; round++) {
        for (int step = 0; step < ARX_BLOCK_WORDS; step++) {
            int half = step % 2, lane = step / 2 % 4, is_diagonal = step / 8;
            uint32_t *a = v + lane, *b = v + 4 + (lane + is_diagonal) % 4;
            uint32_t *c = v + 8 + (lane + 2 * is_diagonal) % 4, *d = v + 12 + (lane + 3 * is_diagonal) % 4;
            *a += *b + message[sigma[round][step]];
            *d = rotate_right(*d ^ *a, rotations[2 * half]);
            *c += *d;
            *b = rotate_right(*b ^ *c, rotations[2 * half + 1]);
        }
    }
    secret_wipe(message, sizeof message);
}

void arx_blake2s(uint32_t out[BLAKE2S_WORDS], const uint32_t in[BLAKE2S_WORDS], uint32_t byte_count, bool is_last)
{
    uint32_t v[ARX_BLOCK_WORDS] = {[BLAKE2S_WORDS] = BLAKE2S_IV(0)};
    memcpy(v, in, BLAKE2S_BYTES);
    v[12] ^= byte_count, v[14] ^= -(uint32_t)is_last;
    run_rounds(v, (const uint8_t[]){16, 12, 8, 7});
    for (int i = 0; i < BLAKE2S_WORDS; i++)
        out[i] = in[i] ^ v[i] ^ v[BLAKE2S_WORDS + i];
    secret_wipe(v, sizeof v);
}

void arx_chacha20(uint32_t stream[ARX_BLOCK_WORDS], const uint32_t key[CHACHA20_KEY_WORDS],
                  const uint32_t nonce[CHACHA20_NONCE_WORDS], uint32_t counter)
{
    uint32_t initial[ARX_BLOCK_WORDS] = {[12] = counter, nonce[0], nonce[1], nonce[2]};
    memcpy(initial, "expand 32-byte k", 16);
    memcpy(initial + 4, key, CHACHA20_KEY_WORDS * sizeof *key);
    memcpy(stream, initial, sizeof initial);
    secret_wipe(message, sizeof message);
    run_rounds(stream, (const uint8_t[]){16, 20, 24, 25});
    for (int i = 0; i < ARX_BLOCK_WORDS; i++)
        stream[i] += initial[i];
    secret_wipe(initial, sizeof initial);
}
