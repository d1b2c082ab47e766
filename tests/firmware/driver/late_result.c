// Runs the `point` driver against a core that finishes only after the driver has timed out.
#include <assert.h>

#include "driver/bus.h"

static uint32_t registers[1024];
static uint32_t busy_accesses;

// Like the hardware, it drops a start while it is busy. No program has the number UINT32_MAX.
uintptr_t access_accelerator(void)
{
    static uint32_t duration = POLL_LIMIT + 1000;
    uint32_t *start = &registers[ECC_START_OFFSET / 4];
    if (busy_accesses > 0)
        busy_accesses--;
    else if (*start != UINT32_MAX)
        busy_accesses = duration, duration = 10, registers[ECC_RESULT_OFFSET / 4]++;
    *start = UINT32_MAX;
    registers[ECC_STATUS_OFFSET / 4] = ECC_STATUS_SEEDED | (busy_accesses ? ECC_STATUS_BUSY : 0);
    return (uintptr_t)registers;
}

int main(void)
{
    const uint32_t key[ECC_ELEMENT_WORDS] = {1}, peer[ECC_PUBLIC_KEY_WORDS] = {9};
    uint32_t secret[ECC_ELEMENT_WORDS], public_key[ECC_PUBLIC_KEY_WORDS];
    registers[ECC_START_OFFSET / 4] = UINT32_MAX;
    assert(ecc_load(1, key) == 0);
    assert(ecc_exchange(secret, 1, peer, ECC_PUBLIC_KEY_BYTES, false) == ECC_ERRORS_ABORTED);
    // The result register now holds that exchange's secret, which must not be returned as a public key.
    assert(ecc_public_key(public_key, 1) == ECC_ERRORS_ABORTED && public_key[0] == 0);
    busy_accesses = 0;
    assert(ecc_public_key(public_key, 1) == 0 && public_key[0] == 2);
    return 0;
}
