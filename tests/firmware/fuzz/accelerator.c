// A fake back end for driver/partitions/keys.c. Real curve arithmetic parses nothing, and would slow the fuzzer.
#include <generated/mem.h>

#include "driver/partitions/job.h"
#include "hardware.h"

struct accelerator accelerator;

uintptr_t access_accelerator(void)
{
    static uint32_t registers[1024], random_state = 1;
    random_state ^= random_state << 13, random_state ^= random_state >> 17, random_state ^= random_state << 5;
    registers[ECC_RANDOM_OFFSET / 4] = random_state;
    registers[ECC_NOISE_OFFSET / 4] = random_state | 1u << 31;
    bool has_fault = accelerator.noise_fault && board.is_firmware_running;
    registers[ECC_STATUS_OFFSET / 4] = has_fault ? ECC_STATUS_NOISE_FAULT : ECC_STATUS_SEEDED;
    return (uintptr_t)registers;
}

ecc_errors job_start(unsigned program, const element key)
{
    if (program == ECC_PROGRAM_PUBLIC_KEY)
        memset(job.peer, TOY_BASE_BYTE, sizeof job.peer);
#if !ECC_SEC1
    // As in X25519, the top bit of a peer's key is ignored, and that of a result is zero.
    job.peer[WORDS - 1] &= INT32_MAX;
#endif
    if (words_is_zero(job.peer))
        return ECC_ERRORS_LOW_ORDER;
    for (size_t i = 0; key && i < WORDS; i++)
        job.result[i] = key[i] ^ job.peer[i];
#if !ECC_SEC1
    job.result[WORDS - 1] &= INT32_MAX;
#endif
    return 0;
}

ecc_errors job_finish(void)
{
    return 0;
}

self_test_result ecc_self_test(uint8_t slot, uint32_t *exchange_cycles)
{
    (void)slot, (void)exchange_cycles;
    return accelerator.self_test;
}
