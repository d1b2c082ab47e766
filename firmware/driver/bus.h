// Access to the accelerator's registers. This header is private to the driver.
#ifndef DRIVER_BUS_H
#define DRIVER_BUS_H

#include <generated/mem.h>

#include "driver/ecc.h"

#define WINDOW(name) ((volatile uint32_t *)(ECC_BASE + ECC_##name##_OFFSET))
#define REGISTER(name) (*WINDOW(name))

// A poll takes more than 8 cycles, so this timeout exceeds any duration that the 24-bit cycle counter can hold.
#define POLL_LIMIT (1u << 21)

// Waits until the bits of STATUS in `mask` differ from `old_value`. Returns false after POLL_LIMIT polls.
static inline bool wait_for_status_change(uint32_t mask, uint32_t old_value)
{
    for (uint32_t remaining_polls = POLL_LIMIT; remaining_polls > 0; remaining_polls--)
        if ((REGISTER(STATUS) & mask) != old_value)
            return true;
    return false;
}

// Waits until any bit of STATUS in `mask` is set. Returns false on a timeout.
static inline bool wait_for_status(uint32_t mask)
{
    return wait_for_status_change(mask, 0);
}

#endif
