// Handling secrets: erasing them, and comparing them in constant time.
#ifndef CRYPTO_SECRET_H
#define CRYPTO_SECRET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "hal/memory.h"

// The hashes, the ciphers and the wire all read words little-endian, so a word array is its own encoding.
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the firmware needs a little-endian CPU");

static inline void secret_wipe(void *secret, size_t size)
{
    memset(secret, 0, size);
    // The compiler must assume that the zeros are read, or it would drop the stores.
    __asm__ volatile("" : : "r"(secret) : "memory");
}

// Declares a value that is derived from secrets to be public, so that timing may depend on it. It is empty except in
// the constant-time tests, which define it as a Valgrind client request.
#ifndef SECRET_DECLASSIFY
#define SECRET_DECLASSIFY(bytes, size)
#endif

static inline uint32_t secret_declassify(uint32_t value)
{
    SECRET_DECLASSIFY(&value, sizeof value);
    return value;
}

// Compares in constant time. The result is public, and the index of a difference is not.
static inline bool secret_is_equal(const uint32_t *a, const uint32_t *b, size_t word_count)
{
    uint32_t difference = 0;
    for (size_t i = 0; i < word_count; i++)
        difference |= a[i] ^ b[i];
    return secret_declassify(difference == 0);
}

#endif
