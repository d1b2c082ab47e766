// Constant-time operations on the words of a field element, including the tests that formulas use.
#ifndef DRIVER_PARTITIONS_WORDS_H
#define DRIVER_PARTITIONS_WORDS_H

#include "driver/encoding.h"

#define WORDS ECC_ELEMENT_WORDS
#define TOP_WORD_BITS (ECC_ELEMENT_BITS % 32)
#define TOP_WORD_MASK ((1u << TOP_WORD_BITS) - 1)

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 36")
// The linker places these functions contiguously, so that a ladder step does not evict itself from the cache.
#define CACHE_RESIDENT __attribute__((hot, noipa))

// Least significant word first.
typedef uint32_t element[WORDS];

// Returns all ones if `condition`, and otherwise zero. The barrier hides that from the compiler, which could otherwise
// turn a selection into a branch.
static inline uint32_t make_mask(bool condition)
{
    uint32_t mask = -(uint32_t)condition;
    __asm__("" : "+r"(mask));
    return mask;
}

static inline uint32_t word_select(uint32_t mask, uint32_t if_set, uint32_t if_clear)
{
    return if_clear ^ (mask & (if_set ^ if_clear));
}

// Returns the carry.
static inline uint32_t words_add(element sum, const element a, const element b)
{
    uint64_t total = 0;
    for (size_t i = 0; i < WORDS; i++)
        sum[i] = total = (total >> 32) + a[i] + b[i];
    return total >> 32;
}

static inline bool words_is_zero(const element a)
{
    uint32_t merged = 0;
    for (size_t i = 0; i < WORDS; i++)
        merged |= a[i];
    return merged == 0;
}

static inline __attribute__((flatten)) void words_copy(volatile uint32_t *destination, const volatile uint32_t *source)
{
    UNROLLED
    for (size_t i = 0; i < WORDS; i += 8)
        memory_move_words(destination + i, source + i, WORDS - i < 8 ? WORDS - i : 8);
}

static inline bool words_is_too_wide(const element a)
{
    return a[WORDS - 1] >> TOP_WORD_BITS;
}

#ifdef ECC_TRACE_MASK

static inline bool words_compute_trace(const element a)
{
    static const element trace_mask = ECC_TRACE_MASK;
    uint32_t parity = 0;
    for (size_t i = 0; i < WORDS; i++)
        parity ^= a[i] & trace_mask[i];
    return compute_parity(parity);
}

#endif

#endif
