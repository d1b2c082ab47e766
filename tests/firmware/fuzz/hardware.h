// In-memory hardware for the fuzzers. The fakes in ../native call Python for every operation, which is too slow.
#ifndef FUZZ_HARDWARE_H
#define FUZZ_HARDWARE_H

#include "driver/self_test.h"
#include "engine.h"
#include "hal/flash.h"

#define BLANK 0xffffffffu
// The records' sectors. Each models a record, its two flags, and one word that represents the remainder.
#define SECTOR_COUNT 4
#define MODELLED_WORDS (SECURE_FLASH_RECORD_WORDS + 3)

extern struct board {
    uint32_t milliseconds, buttons;
    bool is_firmware_running;
    bool is_connected;
    unsigned session_count;
} board;

// Both run the firmware until it has read all input and sleeps.
void board_boot(int (*firmware)(void));
void board_feed(const void *bytes, size_t size);

int node_main(void), lab_main(void);

// The real driver runs on a toy group, in which scalar multiplication is XOR, and a point with x = 0 is rejected.
#define TOY_BASE_BYTE 0x5a

extern struct accelerator {
    self_test_result self_test;
    bool noise_fault;
} accelerator;

extern struct flash {
    uint32_t sectors[SECTOR_COUNT][MODELLED_WORDS];
    unsigned write_count;
    bool is_sealed;
    // If it is not zero, the chip fails during that many operations from now, and does not respond until `has_failed`
    // is cleared.
    unsigned operations_until_failure;
    bool has_failed;
} flash;

#endif
