// Runs the driver against hardware that the simulator cannot model: a slow entropy source, and a hung accelerator.
#include <assert.h>
#include <generated/mem.h>

#include "driver/ecc.h"

#define REGISTER(name) registers[ECC_##name##_OFFSET / 4]

static uint32_t registers[1024];
static const uint32_t *batches;

uintptr_t access_accelerator(void)
{
    REGISTER(NOISE) = batches && *batches ? *batches++ : 1;
    return (uintptr_t)registers;
}

int main(void)
{
    // A stale batch, then 1, nothing, 1 0 1, and 31 samples that begin 0 0 0 0 1 1 1 1 0 0 0 1.
    batches = (const uint32_t[]){0xffffffff, 0x3, 0x1, 0xd, 0x87880000, 0};
    uint8_t samples[2];
    assert(ecc_read_noise(samples, sizeof samples) == 0);
    assert(samples[0] == 0x0b && samples[1] == 0x8f);
    assert(ecc_read_noise(samples, sizeof samples) == ECC_ERRORS_NOISE_FAULT);

    assert(ecc_await_ready() == ECC_ERRORS_UNSEEDED);
    assert(ecc_load(1, (const uint32_t[ECC_ELEMENT_WORDS]){[ECC_ELEMENT_WORDS - 1] = 1}) == ECC_ERRORS_ABORTED);
    assert(REGISTER(COMMAND) == ECC_OPERATION_ABORT && REGISTER(KEY) == 0);
    return 0;
}
