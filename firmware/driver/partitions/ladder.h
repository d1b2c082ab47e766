// The scalar's bits, for the partitions in which the CPU runs the Montgomery ladder: software.c and field.c.
#ifndef DRIVER_PARTITIONS_LADDER_H
#define DRIVER_PARTITIONS_LADDER_H

#include "driver/partitions/job.h"

extern struct ladder {
    // Bit i is the XOR of the scalar's bits i and i - 1.
    element swap_bits;
    unsigned bit_index;
} ladder;

// Advances to the scalar's next bit, from the top. Returns all ones if it differs from the previous bit, or else zero.
static inline uint32_t read_swap_mask(void)
{
    unsigned bit_index = ladder.bit_index--;
    // Multiplication by the cofactor continues the ladder below bit 0.
    if (!ECC_KEY_IS_CLAMPED && bit_index >= 32 * WORDS)
        return 0;
    return make_mask(ladder.swap_bits[bit_index / 32] >> bit_index % 32 & 1);
}

// Runs the formula of `program` in ecc_formulas.h, and wipes the working registers. Each partition defines it.
ecc_errors run_formula(unsigned program);

#endif
