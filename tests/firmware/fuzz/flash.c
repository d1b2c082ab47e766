// A fake flash controller and NOR flash chip.
#include "hardware.h"

struct flash flash = {.sectors = {[0 ... SECTOR_COUNT - 1] = {[0 ... MODELLED_WORDS - 1] = BLANK}}};

// Returns the mask of the bits of each word that the operation affects, which is partial when the chip fails.
static uint32_t begin_operation(void)
{
    assert(!flash.is_sealed);
    if (flash.has_failed)
        return 0;
    flash.has_failed = flash.operations_until_failure && --flash.operations_until_failure == 0;
    return flash.has_failed ? choose_word() : BLANK;
}

bool flash_read(uint32_t *word, unsigned sector, unsigned index)
{
    *word = flash.sectors[sector][index] & begin_operation();
    return !flash.has_failed;
}

bool flash_program(unsigned sector, unsigned index, uint32_t word)
{
    flash.write_count++;
    flash.sectors[sector][index] &= word | ~begin_operation();
    return !flash.has_failed;
}

bool flash_erase(unsigned sector, unsigned index)
{
    assert(index == 0);
    flash.write_count++;
    uint32_t bit_mask = begin_operation();
    for (size_t i = 0; i < MODELLED_WORDS; i++)
        flash.sectors[sector][i] |= bit_mask;
    return !flash.has_failed;
}

flash_check_result flash_check_blank(unsigned sector, unsigned index)
{
    begin_operation();
    while (sector < SECTOR_COUNT && index < MODELLED_WORDS && !flash.has_failed)
        if (flash.sectors[sector][index++] != BLANK)
            return FLASH_NOT_BLANK;
    return flash.has_failed ? FLASH_FAILED : FLASH_BLANK;
}

// The harness has no erase gesture. records.c calls storage_reset directly.
void flash_lock_identity(void) {}
bool flash_is_erase_requested(void) { return false; }

void flash_seal(void)
{
    flash.is_sealed = true;
}
