// A job is one run of a program. keys.c prepares its operands, and each partition implements the two functions.
#ifndef DRIVER_PARTITIONS_JOB_H
#define DRIVER_PARTITIONS_JOB_H

#include "crypto/secret.h"
#include "driver/partitions/words.h"

// A point has the layout of a register window.
#define POINT_WORDS ((ECC_COORDINATE_COUNT - 1) * Y_WORD + WORDS)

// All members but `peer` are zero between the driver's calls.
extern struct job {
    uint32_t peer[POINT_WORDS], result[POINT_WORDS];
    // `check_operand` receives each value that a formula tests.
    element mask, check_operand;
} job;

// Starts `program`, an ECC_PROGRAM_* value, or runs all of it. `key` is NULL for decompression.
ecc_errors job_start(unsigned program, const element key);
// Waits until the result is in `job`. Call it only after job_start has succeeded.
ecc_errors job_finish(void);

#endif
