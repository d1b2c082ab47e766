// Marks the input secrets, the DRBG's words and the accelerator's results as undefined, so that Valgrind reports any
// branch or address that depends on them.
#include <generated/mem.h>
#include <stdio.h>
#include <valgrind/memcheck.h>

#include "hal/flash.h"
#include "hal/memory.h"
#include "steps.h"

static uint32_t registers[1024], sectors[4][SECURE_FLASH_RECORD_WORDS + 2];

static void mark_secret(uint32_t offset, size_t size)
{
    memset(registers + offset / 4, 0x5a, size);
    VALGRIND_MAKE_MEM_UNDEFINED(registers + offset / 4, size);
}

// A fake accelerator that is never busy, and returns a constant result.
uintptr_t access_accelerator(void)
{
    registers[ECC_STATUS_OFFSET / 4] = ECC_STATUS_SEEDED;
    mark_secret(ECC_RANDOM_OFFSET, 4);
#ifdef ECC_RESULT_OFFSET
    mark_secret(ECC_RESULT_OFFSET, 4 * ECC_ELEMENT_WORDS);
#endif
    return (uintptr_t)registers;
}

// The flash is an array, so Valgrind tracks secrets through it.
bool flash_read(uint32_t *word, unsigned sector, unsigned index) { return *word = sectors[sector][index], true; }
bool flash_program(unsigned sector, unsigned index, uint32_t word) { return sectors[sector][index] = word, true; }
bool flash_erase(unsigned sector, unsigned index) { return memset(sectors[sector] + index, -1, sizeof *sectors); }
flash_check_result flash_check_blank(unsigned sector, unsigned index) { return (void)sector, (void)index, FLASH_BLANK; }
void flash_lock_identity(void) {}

int main(void)
{
    secret_inputs inputs;
    if (fread(&inputs, sizeof inputs, 1, stdin) != 1)
        return 1;
    VALGRIND_MAKE_MEM_UNDEFINED(&inputs, sizeof inputs);
    memset(sectors, 0xff, sizeof sectors);
    return !run_steps(&inputs);
}
