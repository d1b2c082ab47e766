// Constant-time field arithmetic: arithmetic_25519.c or arithmetic_binary.c. A result may alias an operand.
#ifndef DRIVER_PARTITIONS_ARITHMETIC_H
#define DRIVER_PARTITIONS_ARITHMETIC_H

#include "driver/partitions/job.h"

void field_add(element sum, const element a, const element b);
void field_multiply(element product, const element a, const element b);
void field_square(element square, const element a);
// Stores the canonical, fully reduced form of `a` in `words`.
void field_store(element words, const element a);

#ifdef ECC_TAPS
void field_low_bit(element bit, const element a);
// Computes a root of z^2 + z = a, if there is one. It needs ECC_HALF_TRACES, and branches on `a`, which must be public.
void field_half_trace(element root, const element a);
#else
void field_subtract(element difference, const element a, const element b);
// `factor` is below 2^26.
void field_scale(element product, const element a, uint32_t factor);
#endif

// Copies `words` to `a`, truncated to ECC_ELEMENT_BITS bits.
static inline void field_load(element a, const element words)
{
    words_copy(a, words);
    a[WORDS - 1] &= TOP_WORD_MASK;
}

static inline void field_move(element copy, const element a)
{
    words_copy(copy, a);
}

static __attribute__((unused)) CACHE_RESIDENT void field_select(uint32_t *restrict result, uint32_t mask,
                                                                const element if_set, const element if_clear)
{
    _Pragma("GCC unroll 4")
    for (size_t i = 0; i < WORDS; i++)
        result[i] = word_select(mask, if_set[i], if_clear[i]);
}

#endif
