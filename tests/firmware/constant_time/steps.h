// The firmware's operations on secrets, as one program that runs under Valgrind and on the simulated CPU.
#ifndef CONSTANT_TIME_STEPS_H
#define CONSTANT_TIME_STEPS_H

#include "crypto/aead.h"
#include "driver/ecc.h"

// test_constant_time.py supplies the values.
typedef struct {
    // XORed into the valid tag to forge one.
    uint8_t tag_difference[AEAD_TAG_BYTES];
    uint8_t text[100];
    uint32_t key[ECC_ELEMENT_WORDS];
} secret_inputs;

// Returns true if every step had its expected result. It calls timer_get_cycles after each, which triggers tracer.v.
bool run_steps(const secret_inputs *inputs);

#endif
