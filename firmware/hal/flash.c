#include "hal/flash.h"

#include <generated/mem.h>

#define REGISTER(name) (*(volatile uint32_t *)(SECURE_FLASH_BASE + SECURE_FLASH_##name##_OFFSET))

// A poll takes more than 8 cycles, so at 80 MHz this exceeds two erases of 3 s, the data sheets' maximum. A blank check
// is much shorter.
#define MAX_POLL_COUNT (1u << 26)

// `operation` may include COMMAND's KEY_COPY bit.
static bool run_operation(uint32_t operation, unsigned sector, unsigned index)
{
    // An operation that timed out is still running, and its completion must not be mistaken for this one's.
    if (REGISTER(STATUS) & SECURE_FLASH_STATUS_BUSY)
        return false;
    REGISTER(COMMAND) = operation << SECURE_FLASH_COMMAND_OPERATION_SHIFT |
                        sector << SECURE_FLASH_COMMAND_SECTOR_SHIFT | index << SECURE_FLASH_COMMAND_WORD_SHIFT;
    for (uint32_t poll_count = MAX_POLL_COUNT; poll_count > 0; poll_count--) {
        uint32_t status = REGISTER(STATUS);
        if (!(status & SECURE_FLASH_STATUS_BUSY))
            return !(status & SECURE_FLASH_STATUS_FAILED);
    }
    return false;
}

bool flash_read(uint32_t *word, unsigned sector, unsigned index)
{
    bool succeeded = run_operation(SECURE_FLASH_OPERATION_READ, sector, index);
    *word = REGISTER(DATA);
    return succeeded;
}

bool flash_program(unsigned sector, unsigned index, uint32_t word)
{
    REGISTER(DATA) = word;
    return run_operation(SECURE_FLASH_OPERATION_PROGRAM, sector, index);
}

bool flash_erase(unsigned sector, unsigned index)
{
    return run_operation(SECURE_FLASH_OPERATION_ERASE, sector, index);
}

flash_check_result flash_check_blank(unsigned sector, unsigned index)
{
    if (!run_operation(SECURE_FLASH_OPERATION_CHECK_BLANK, sector, index))
        return FLASH_FAILED;
    return REGISTER(STATUS) & SECURE_FLASH_STATUS_BLANK ? FLASH_BLANK : FLASH_NOT_BLANK;
}

bool flash_generate_key(void)
{
    return run_operation(SECURE_FLASH_OPERATION_MAKE_KEY, 0, 0);
}

bool flash_load_key(unsigned copy)
{
    return run_operation(SECURE_FLASH_OPERATION_LOAD_KEY | (copy ? SECURE_FLASH_COMMAND_KEY_COPY : 0), 0, 0);
}

bool flash_copy_key(void)
{
    return run_operation(SECURE_FLASH_OPERATION_COPY_KEY, 0, 0);
}

void flash_lock_identity(void)
{
    REGISTER(LOCK) = 1;
}

bool flash_is_erase_requested(void)
{
    return REGISTER(STATUS) & SECURE_FLASH_STATUS_ERASE_REQUESTED;
}

void flash_seal(void)
{
    REGISTER(SEAL) = 1;
}
