// The calls of ecc.h that run no command: the DRBG's health, the cycle counters and raw entropy samples.
#include "driver/bus.h"

ecc_errors ecc_await_ready(void)
{
    // Seeding takes thousands of samples, far longer than the wipe that follows a reset.
    wait_for_status(ECC_STATUS_SEEDED | ECC_STATUS_NOISE_FAULT);
    return ecc_noise_health();
}

ecc_errors ecc_noise_health(void)
{
    uint32_t status = REGISTER(STATUS);
    if (status & ECC_STATUS_NOISE_FAULT)
        return ECC_ERRORS_NOISE_FAULT;
    return status & ECC_STATUS_SEEDED ? 0 : ECC_ERRORS_UNSEEDED;
}

uint32_t ecc_cycles(void)
{
    return REGISTER(CYCLES);
}

uint32_t ecc_ladder_cycles(void)
{
    return REGISTER(LADDER_CYCLES);
}

ecc_errors ecc_read_noise(uint8_t *samples, size_t size)
{
    // Discard the samples since the last call, which are stale and are followed by a gap.
    (void)REGISTER(NOISE);
    uint32_t byte = 0, bit_count = 0, empty_poll_count = 0;
    while (size > 0) {
        // A marker bit, with the samples below it from oldest to newest.
        uint32_t batch = REGISTER(NOISE);
        empty_poll_count = batch > 1 ? 0 : empty_poll_count + 1;
        if (empty_poll_count == POLL_LIMIT)
            return ECC_ERRORS_NOISE_FAULT;
        for (int bit_index = 30 - __builtin_clz(batch | 1); bit_index >= 0 && size > 0; bit_index--) {
            byte |= (batch >> bit_index & 1) << bit_count;
            if (++bit_count == 8)
                *samples++ = byte, size--, byte = bit_count = 0;
        }
    }
    return 0;
}
