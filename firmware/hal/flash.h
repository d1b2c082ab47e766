// The driver of the secure flash controller: the sectors that the CPU may access, and the identity key, which it cannot
// read. A function that returns bool returns false if the controller rejects it or the chip does not respond.
#ifndef HAL_FLASH_H
#define HAL_FLASH_H

#include <stdbool.h>
#include <stdint.h>

#include "secure_flash_registers.h"

#define FLASH_BLANK_WORD 0xffffffffu

typedef enum { FLASH_BLANK, FLASH_NOT_BLANK, FLASH_FAILED } flash_check_result;

bool flash_read(uint32_t *word, unsigned sector, unsigned index);
// The chip may still be busy when these two return. The next call waits for it.
bool flash_program(unsigned sector, unsigned index, uint32_t word);
// Erases the block that contains word `index`. Some chips erase the complete sector.
bool flash_erase(unsigned sector, unsigned index);
// Tests the words from `index` to the end of `sector`, which may be a key's. It takes up to 0.3 s.
flash_check_result flash_check_blank(unsigned sector, unsigned index);

// Only a `dedicated` design has these three. Each leaves a key in SECURE_FLASH_IDENTITY_SLOT, or after a failure none.
// Replaces copy 0 with a new key. The identity must be unlocked, and its record must have been read back empty.
bool flash_generate_key(void);
// Loads copy 0 or 1. While the identity is locked, it reloads the last copy whatever `copy` is.
bool flash_load_key(unsigned copy);
// Replaces the other copy with the loaded one. The identity must be unlocked.
bool flash_copy_key(void);

// Makes the identity's record, stored key and key slot read-only until the next reset or erase gesture.
void flash_lock_identity(void);
// Returns true from the end of an erase gesture until the next flash_lock_identity.
bool flash_is_erase_requested(void);
// Makes the hardware reject every operation until the next reset.
void flash_seal(void);

#endif
