// GF(2^255 - 19) on 8 limbs of 32 bits. An element is any integer below 2^256.
//
// VexRiscv computes either half of a 32 x 32 multiplication in one cycle, so full-width limbs are the fastest, despite
// their carries. A ladder step must fit the 4 KiB instruction cache, so field_multiply does not unroll its rows.
#include "driver/partitions/arithmetic.h"

// 2^255 modulo the prime.
#define REDUCTION_CONSTANT 19

// Reduces `columns`, each below 2^58, to 32-bit limbs, and XORs those with `invert_mask`. The bits above bit 254 are
// reduced first, so that one carry pass is enough.
INLINE void propagate_carries(element result, const uint64_t columns[WORDS], uint32_t invert_mask)
{
    element limbs;
    uint32_t carry = REDUCTION_CONSTANT * (uint32_t)(columns[WORDS - 1] >> TOP_WORD_BITS);
    UNROLLED
    for (size_t i = 0; i < WORDS - 1; i++) {
        uint64_t total = columns[i] + carry;
        limbs[i] = total, carry = total >> 32;
    }
    limbs[WORDS - 1] = (columns[WORDS - 1] & TOP_WORD_MASK) + carry;
    UNROLLED
    for (size_t i = 0; i < WORDS; i++)
        result[i] = limbs[i] ^ invert_mask;
}

INLINE void reduce_product(element result, const element low, const element high)
{
    // The barrier stops GCC from expanding the multiplication by this constant into 64-bit shifts.
    uint32_t high_factor = 2 * REDUCTION_CONSTANT;
    __asm__("" : "+r"(high_factor));
    uint64_t columns[WORDS];
    UNROLLED
    for (size_t i = 0; i < WORDS; i++)
        columns[i] = (uint64_t)high[i] * high_factor + low[i];
    propagate_carries(result, columns, 0);
}

INLINE void add_inverted(element sum, const element a, const element b, uint32_t invert_mask)
{
    uint64_t columns[WORDS];
    UNROLLED
    for (size_t i = 0; i < WORDS; i++)
        columns[i] = (uint64_t)(a[i] ^ invert_mask) + b[i];
    propagate_carries(sum, columns, invert_mask);
}

CACHE_RESIDENT void field_add(element sum, const element a, const element b)
{
    add_inverted(sum, a, b, 0);
}

// a - b is ~(~a + b).
CACHE_RESIDENT void field_subtract(element difference, const element a, const element b)
{
    add_inverted(difference, a, b, UINT32_MAX);
}

CACHE_RESIDENT void field_scale(element product, const element a, uint32_t factor)
{
    uint64_t columns[WORDS];
    UNROLLED
    for (size_t i = 0; i < WORDS; i++)
        columns[i] = (uint64_t)a[i] * factor;
    propagate_carries(product, columns, 0);
}

CACHE_RESIDENT void field_multiply(element product, const element a, const element b)
{
    element left, low, high;
    UNROLLED
    for (size_t i = 0; i < WORDS; i++)
        left[i] = a[i], high[i] = 0;
    for (size_t row = 0; row < WORDS; row++) {
        uint64_t total = (uint64_t)left[0] * b[row] + high[0];
        low[row] = total;
        UNROLLED
        for (size_t i = 1; i < WORDS; i++)
            high[i - 1] = total = (uint64_t)left[i] * b[row] + high[i] + (uint32_t)(total >> 32);
        high[WORDS - 1] = total >> 32;
    }
    reduce_product(product, low, high);
}

CACHE_RESIDENT void field_square(element square, const element a)
{
    uint32_t wide[2 * WORDS] = {0};
    UNROLLED
    for (size_t row = 0; row < WORDS - 1; row++) {
        uint64_t total = 0;
        UNROLLED
        for (size_t i = row + 1; i < WORDS; i++)
            wide[row + i] = total = (uint64_t)a[row] * a[i] + wide[row + i] + (uint32_t)(total >> 32);
        wide[row + WORDS] = total >> 32;
    }
    // Double the off-diagonal products, and add the square of each limb.
    uint32_t carry = 0, shifted_out = 0;
    UNROLLED
    for (size_t i = 0; i < WORDS; i++) {
        uint32_t low = wide[2 * i], high = wide[2 * i + 1];
        uint64_t total = (uint64_t)a[i] * a[i] + (low << 1 | shifted_out) + carry;
        wide[2 * i] = total;
        wide[2 * i + 1] = total = (total >> 32) + (high << 1 | low >> 31);
        carry = total >> 32, shifted_out = high >> 31;
    }
    reduce_product(square, wide, wide + WORDS);
}

void field_store(element words, const element a)
{
    // `partly_reduced` is below 2p. Adding 19 sets bit 255 if and only if it is at least p.
    element partly_reduced, minus_prime;
    field_scale(partly_reduced, a, 1);
    words_add(minus_prime, partly_reduced, (const element){REDUCTION_CONSTANT});
    uint32_t overflow_mask = make_mask(minus_prime[WORDS - 1] >> TOP_WORD_BITS);
    minus_prime[WORDS - 1] &= TOP_WORD_MASK;
    field_select(words, overflow_mask, minus_prime, partly_reduced);
}
