#include "driver/partitions/ladder.h"

_Static_assert(ECC_TOP_BIT + 1 < 32 * WORDS, "WORDS must hold a scalar and one leading zero bit");

struct ladder ladder;

// Computes the ladder's scalar from `key`. ECC_KEY_ADDEND fixes its bit length, which hides the key's leading zeros.
static void compute_scalar(element scalar, const element key)
{
    static const element mask = ECC_KEY_MASK, addend = ECC_KEY_ADDEND;
    for (size_t i = 0; i < WORDS; i++)
        scalar[i] = key[i] & mask[i];
    words_add(scalar, scalar, addend);
}

ecc_errors job_start(unsigned program, const element key)
{
    if (key) {
        uint32_t *bits = ladder.swap_bits;
        compute_scalar(bits, key);
        for (size_t i = WORDS; i-- > 0;)
            bits[i] ^= bits[i] << 1 | (i > 0 ? bits[i - 1] >> 31 : 0);
        ladder.bit_index = ECC_TOP_BIT + 1;
    }
    ecc_errors errors = run_formula(program);
    secret_wipe(&ladder, sizeof ladder);
    return errors;
}

ecc_errors job_finish(void)
{
    return 0;
}
