#include "crypto/blake2s.h"

#include "crypto/secret.h"

#define BLOCK_BYTES (4 * ARX_BLOCK_WORDS)
#define NOT_LAST_BLOCK false
#define LAST_BLOCK true
#define INNER_PAD 0x36363636u
#define OUTER_PAD 0x5c5c5c5cu

// The parameter block: a 32-byte digest, no key, fanout 1 and depth 1.
static const uint32_t initial_state[BLAKE2S_WORDS] = {BLAKE2S_IV(0x01010020)};

// Continues a hash from `state`, which covers `hashed_size` bytes, with the `buffered_size` bytes that are already in
// arx_message and then with `message`.
static void finish_hash(uint32_t *digest, const uint32_t *state, uint32_t hashed_size, size_t buffered_size,
                        const uint8_t *message, size_t size)
{
    while (buffered_size + size > BLOCK_BYTES) {
        size_t chunk_size = BLOCK_BYTES - buffered_size;
        memcpy((uint8_t *)arx_message + buffered_size, message, chunk_size);
        hashed_size += BLOCK_BYTES;
        arx_blake2s(digest, state, hashed_size, NOT_LAST_BLOCK);
        state = digest, message += chunk_size, size -= chunk_size, buffered_size = 0;
    }
    memcpy((uint8_t *)arx_message + buffered_size, message, size);
    arx_blake2s(digest, state, hashed_size + buffered_size + size, LAST_BLOCK);
}

void blake2s(uint32_t digest[BLAKE2S_WORDS], const void *message, size_t size)
{
    finish_hash(digest, initial_state, 0, 0, message, size);
}

void blake2s_extend(uint32_t digest[BLAKE2S_WORDS], const void *message, size_t size)
{
    memory_move_words(arx_message, digest, BLAKE2S_WORDS);
    finish_hash(digest, initial_state, 0, BLAKE2S_BYTES, message, size);
}

static void hash_pad(uint32_t *state, const uint32_t *key, uint32_t pad, bool is_last)
{
    uint32_t key_words[BLAKE2S_WORDS];
    memory_load_words(key_words, key, BLAKE2S_WORDS);
    _Pragma("GCC unroll 8")
    for (int i = 0; i < BLAKE2S_WORDS; i++)
        arx_message[i] = key_words[i] ^ pad, arx_message[BLAKE2S_WORDS + i] = pad;
    arx_blake2s(state, initial_state, BLOCK_BYTES, is_last);
}

// The inner digest must already be in arx_message.
static void hash_outer(uint32_t *mac, const uint32_t *outer)
{
    arx_blake2s(mac, outer, BLOCK_BYTES + BLAKE2S_BYTES, LAST_BLOCK);
}

void hmac_prepare(hmac_key *prepared, const uint32_t key[BLAKE2S_WORDS])
{
    hash_pad(prepared->inner, key, INNER_PAD, NOT_LAST_BLOCK);
    hash_pad(prepared->outer, key, OUTER_PAD, NOT_LAST_BLOCK);
}

void hmac(uint32_t mac[BLAKE2S_WORDS], const hmac_key *key, const void *message, size_t size)
{
    finish_hash(mac, key->inner, BLOCK_BYTES, 0, message, size);
    memory_move_words(arx_message, mac, BLAKE2S_WORDS);
    hash_outer(mac, key->outer);
}

void hmac_empty_message(uint32_t mac[BLAKE2S_WORDS], const uint32_t key[BLAKE2S_WORDS])
{
    uint32_t outer[BLAKE2S_WORDS];
    hash_pad(outer, key, OUTER_PAD, NOT_LAST_BLOCK);
    hash_pad(arx_message, key, INNER_PAD, LAST_BLOCK);
    hash_outer(mac, outer);
    secret_wipe(outer, sizeof outer);
}

void hkdf_expand(uint32_t first[BLAKE2S_WORDS], uint32_t second[BLAKE2S_WORDS], const uint32_t key[BLAKE2S_WORDS])
{
    hmac_key prepared;
    hmac_prepare(&prepared, key);

    arx_message[0] = 1;
    arx_blake2s(arx_message, prepared.inner, BLOCK_BYTES + 1, LAST_BLOCK);
    hash_outer(first, prepared.outer);

    memory_move_words(arx_message, first, BLAKE2S_WORDS);
    arx_message[BLAKE2S_WORDS] = 2;
    arx_blake2s(arx_message, prepared.inner, BLOCK_BYTES + BLAKE2S_BYTES + 1, LAST_BLOCK);
    hash_outer(second, prepared.outer);
    secret_wipe(&prepared, sizeof prepared);
}
