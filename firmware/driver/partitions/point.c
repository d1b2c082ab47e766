// The `point` partition: the CPU validates the peer's key and the result, and the core does the scalar multiplication.
#include "driver/bus.h"
#include "driver/partitions/arithmetic.h"

#include "ecc_formulas.h"

static unsigned running_program;

ecc_errors job_start(unsigned program, const element key)
{
    running_program = program;
#ifdef ECC_PROGRAM_DECOMPRESS
    if (program == ECC_PROGRAM_DECOMPRESS)
        return run_decompress_formula();
#endif
#if ECC_HAS_VALIDATION
    ecc_errors errors = program == ECC_PROGRAM_PUBLIC_KEY ? 0 : run_validation_formula();
    if (errors)
        return errors;
#endif
    // A multiplication that timed out may still be running. The core would ignore START, and return the old result.
    if (REGISTER(STATUS) & ECC_STATUS_BUSY)
        return ECC_ERRORS_ABORTED;
    if (program != ECC_PROGRAM_PUBLIC_KEY)
        words_copy(WINDOW(PEER), job.peer);
    words_copy(WINDOW(MASK), job.mask);
    words_copy(WINDOW(SCALAR), key);
    REGISTER(START) = program;
    return 0;
}

ecc_errors job_finish(void)
{
#ifdef ECC_PROGRAM_DECOMPRESS
    if (running_program == ECC_PROGRAM_DECOMPRESS)
        return 0;
#endif
    if (!wait_for_status_change(ECC_STATUS_BUSY, ECC_STATUS_BUSY))
        return ECC_ERRORS_ABORTED;
    words_copy(job.result, WINDOW(RESULT));
#if ECC_COORDINATE_COUNT > 1
    if (running_program == ECC_PROGRAM_PUBLIC_KEY)
        words_copy(job.result + Y_WORD, WINDOW(RESULT) + Y_WORD);
#endif
    uint32_t invalid_mask = make_mask(REGISTER(UNPROVEN));
    REGISTER(CLEAR) = 0;
    for (size_t i = 0; i < WORDS; i++)
        WINDOW(SCALAR)[i] = 0;
    // RFC 7748's check for an all-zero secret. Where the peer's key is validated, no accepted point can fail it.
    bool needs_zero_check = !ECC_HAS_VALIDATION && running_program == ECC_PROGRAM_ECDH;
    uint32_t low_order_mask = make_mask(needs_zero_check & words_is_zero(job.result));
    return word_select(low_order_mask, ECC_ERRORS_LOW_ORDER, invalid_mask & ECC_ERRORS_FAULT);
}
