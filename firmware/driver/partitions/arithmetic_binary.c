// GF(2^m) in a polynomial basis, fully reduced.
//
// The CPU has no carry-less multiplication, and the usual lookup tables would be indexed by secrets. So the integer
// multiplier takes every fourth bit of each word: at most 8 terms are summed in one bit position, and their carries
// stay in the 3 bits above it.
#include "driver/partitions/arithmetic.h"

#define EVERY_FOURTH_BIT(word, shift) ((word) & 0x11111111u << (shift))

// The low and high words of sums of products, by bit position modulo 4. merge_sums masks the carries in the other bits.
typedef struct {
    uint32_t halves[2][4];
} sparse_sums;

// A multiplication has a latency of two more cycles. This groups four of them, since GCC would stall on each result.
#define SCHEDULING_BARRIER(values) \
    __asm__ volatile("" : "+r"(values[0]), "+r"(values[1]), "+r"(values[2]), "+r"(values[3]))

INLINE void accumulate_product(sparse_sums *sums, uint32_t a, uint32_t b)
{
    UNROLLED
    for (unsigned i = 0; i < 4; i++) {
        UNROLLED
        for (unsigned half = 0; half < 2; half++) {
            uint32_t products[4], *totals = sums->halves[half];
            UNROLLED
            for (unsigned j = 0; j < 4; j++)
                products[j] = half ? (uint64_t)EVERY_FOURTH_BIT(a, i) * EVERY_FOURTH_BIT(b, j) >> 32
                                   : EVERY_FOURTH_BIT(a, i) * EVERY_FOURTH_BIT(b, j);
            SCHEDULING_BARRIER(products);
            UNROLLED
            for (unsigned j = 0; j < 4; j++)
                totals[(i + j) % 4] ^= products[j];
            SCHEDULING_BARRIER(totals);
        }
    }
}

INLINE uint64_t merge_sums(const sparse_sums *sums)
{
    uint32_t low = 0, high = 0;
    UNROLLED
    for (unsigned i = 0; i < 4; i++)
        low |= EVERY_FOURTH_BIT(sums->halves[0][i], i), high |= EVERY_FOURTH_BIT(sums->halves[1][i], i);
    return (uint64_t)high << 32 | low;
}

// Adds `word` times x^(m + `shift`), reduced by the field polynomial, to `words`.
INLINE void add_reduced_word(uint32_t *words, uint32_t word, unsigned shift)
{
    static const unsigned taps[] = ECC_TAPS;
    UNROLLED
    for (size_t i = 0; i < sizeof taps / sizeof *taps; i++) {
        unsigned bit = shift + taps[i];
        words[bit / 32] ^= word << bit % 32;
        if (bit % 32 != 0)
            words[bit / 32 + 1] ^= word >> (32 - bit % 32);
    }
}

// Every tap is more than a word below x^m, so no word is reduced into itself.
static CACHE_RESIDENT void reduce_product(uint32_t *restrict result, const uint32_t wide[2 * WORDS])
{
    uint32_t words[2 * WORDS];
    UNROLLED
    for (size_t i = 0; i < 2 * WORDS; i++)
        words[i] = wide[i];
    UNROLLED
    for (size_t i = (2 * ECC_ELEMENT_BITS - 2) / 32; i >= WORDS; i--)
        add_reduced_word(words, words[i], 32 * i - ECC_ELEMENT_BITS);
    add_reduced_word(words, words[WORDS - 1] >> TOP_WORD_BITS, 0);
    words[WORDS - 1] &= TOP_WORD_MASK;
    UNROLLED
    for (size_t i = 0; i < WORDS; i++)
        result[i] = words[i];
}

CACHE_RESIDENT void field_add(element sum, const element a, const element b)
{
    element words;
    UNROLLED
    for (size_t i = 0; i < WORDS; i++)
        words[i] = a[i] ^ b[i];
    UNROLLED
    for (size_t i = 0; i < WORDS; i++)
        sum[i] = words[i];
}

// One-iteration Karatsuba (Weimerskirch and Paar): a_i b_j + a_j b_i = (a_i + a_j)(b_i + b_j) + a_i b_i + a_j b_j. For
// n words that takes n(n + 1) / 2 word multiplications, without the copying of the recursive form.
CACHE_RESIDENT void field_multiply(element product, const element a, const element b)
{
    struct factors {
        uint32_t a, b;
        uint64_t diagonal_product;
    } words[WORDS];
    for (size_t i = 0; i < WORDS; i++) {
        sparse_sums sums = {0};
        accumulate_product(&sums, a[i], b[i]);
        words[i] = (struct factors){a[i], b[i], merge_sums(&sums)};
    }
    // The diagonal product a_i b_i is added to columns i to i + WORDS - 1.
    uint32_t wide[2 * WORDS], carry_word = 0;
    uint64_t diagonal_sum = 0;
    UNROLLED
    for (size_t column = 0; column < 2 * WORDS; column++) {
        diagonal_sum ^= words[column % WORDS].diagonal_product;
        wide[column] = diagonal_sum ^ carry_word;
        carry_word = diagonal_sum >> 32;
    }
    struct factors *first = words, *last = words + 1;
    for (uint32_t *column = wide + 1; first != last; column++) {
        sparse_sums sums = {0};
        struct factors *low = first, *high = last;
        do
            accumulate_product(&sums, low->a ^ high->a, low->b ^ high->b);
        while (++low < --high);
        uint64_t total = merge_sums(&sums);
        column[0] ^= total;
        column[1] ^= total >> 32;
        if (last != words + WORDS - 1)
            last++;
        else
            first++;
    }
    reduce_product(product, wide);
}

// Moves bit i of the 16-bit `half` to bit 2i, which squares it as a polynomial.
INLINE uint32_t interleave_zeros(uint32_t half)
{
    half = (half | half << 8) & 0x00ff00ff;
    half = (half | half << 4) & 0x0f0f0f0f;
    half = (half | half << 2) & 0x33333333;
    return (half | half << 1) & 0x55555555;
}

CACHE_RESIDENT void field_square(element square, const element a)
{
    uint32_t wide[2 * WORDS];
    _Pragma("GCC unroll 2")
    for (size_t i = 0; i < WORDS; i++) {
        wide[2 * i] = interleave_zeros(a[i] & 0xffff);
        wide[2 * i + 1] = interleave_zeros(a[i] >> 16);
    }
    reduce_product(square, wide);
}

void field_store(element words, const element a)
{
    words_copy(words, a);
}

void field_low_bit(element bit, const element a)
{
    words_copy(bit, (const element){a[0] & 1});
}

#ifdef ECC_HALF_TRACES

// The half-trace is linear, and the table has its values for odd powers of x. An even power t^2 equals (t^2 + t) + t:
// the first term has the root t, and the second is added to `remainder`.
void field_half_trace(element root, const element a)
{
    static const element odd_power_roots[] = ECC_HALF_TRACES;
    element remainder, halves = {0}, total = {0};
    words_copy(remainder, a);
    for (unsigned power = ECC_ELEMENT_BITS - 1; power > 0; power--) {
        unsigned half = power / 2;
        if (!(remainder[power / 32] >> power % 32 & 1))
            continue;
        if (power % 2) {
            UNROLLED
            for (size_t i = 0; i < WORDS; i++)
                total[i] ^= odd_power_roots[half][i];
        } else {
            remainder[half / 32] ^= 1u << half % 32;
            halves[half / 32] ^= 1u << half % 32;
        }
    }
    UNROLLED
    for (size_t i = 0; i < WORDS; i++)
        root[i] = total[i] ^ halves[i];
}

#endif
