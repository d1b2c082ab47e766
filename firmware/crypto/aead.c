#include "crypto/aead.h"

#include "crypto/poly1305.h"
#include "crypto/secret.h"

static void xor_keystream(uint8_t *out, const uint32_t *key, const uint32_t *nonce, const uint8_t *in, size_t size)
{
    if (size == 0)
        return;
    uint32_t stream[ARX_BLOCK_WORDS];
    bool is_aligned = memory_is_aligned(in) && memory_is_aligned(out);
    for (uint32_t counter = 1; size > 0; counter++) {
        size_t chunk_size = size < sizeof stream ? size : sizeof stream, i = 0;
        arx_chacha20(stream, key, nonce, counter);
        for (; is_aligned && i + 16 <= chunk_size; i += 16) {
            const memory_word *source = (const memory_word *)(in + i), *mask = stream + i / 4;
            memory_word *destination = (memory_word *)(out + i);
            uint32_t a = source[0] ^ mask[0], b = source[1] ^ mask[1], c = source[2] ^ mask[2], d = source[3] ^ mask[3];
            destination[0] = a, destination[1] = b, destination[2] = c, destination[3] = d;
        }
        for (; i < chunk_size; i++)
            out[i] = in[i] ^ ((const uint8_t *)stream)[i];
        in += chunk_size, out += chunk_size, size -= chunk_size;
    }
    secret_wipe(stream, sizeof stream);
}

static void compute_tag(uint32_t *tag, const uint32_t *key, const uint32_t *nonce, const void *associated,
                        size_t associated_size, const uint8_t *ciphertext, size_t size)
{
    uint32_t one_time_key[ARX_BLOCK_WORDS];
    const uint32_t lengths[4] = {associated_size, 0, size, 0};
    poly1305 mac;
    arx_chacha20(one_time_key, key, nonce, 0);
    poly1305_start(&mac, one_time_key);
    secret_wipe(one_time_key, sizeof one_time_key);
    poly1305_absorb_padded(&mac, associated, associated_size);
    poly1305_absorb_padded(&mac, ciphertext, size);
    poly1305_absorb_padded(&mac, lengths, sizeof lengths);
    poly1305_finish(tag, &mac);
}

void aead_seal(uint8_t *sealed, const uint32_t key[CHACHA20_KEY_WORDS], const uint32_t nonce[CHACHA20_NONCE_WORDS],
               const void *associated, size_t associated_size, const uint8_t *plaintext, size_t size)
{
    uint32_t tag[POLY1305_TAG_WORDS];
    xor_keystream(sealed, key, nonce, plaintext, size);
    compute_tag(tag, key, nonce, associated, associated_size, sealed, size);
    memcpy(sealed + size, tag, sizeof tag);
}

bool aead_open(uint8_t *plaintext, const uint32_t key[CHACHA20_KEY_WORDS], const uint32_t nonce[CHACHA20_NONCE_WORDS],
               const void *associated, size_t associated_size, const uint8_t *sealed, size_t size)
{
    if (size < AEAD_TAG_BYTES)
        return false;
    size -= AEAD_TAG_BYTES;
    uint32_t expected[POLY1305_TAG_WORDS], received[POLY1305_TAG_WORDS];
    compute_tag(expected, key, nonce, associated, associated_size, sealed, size);
    memcpy(received, sealed + size, sizeof received);
    bool is_authentic = secret_is_equal(expected, received, POLY1305_TAG_WORDS);
    secret_wipe(expected, sizeof expected);
    if (is_authentic)
        xor_keystream(plaintext, key, nonce, sealed, size);
    return is_authentic;
}
