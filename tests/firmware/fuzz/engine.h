// Reads libFuzzer's input as a sequence of choices. Every input starts from the variables' initial values.
#ifndef FUZZ_ENGINE_H
#define FUZZ_ENGINE_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Each fuzz target defines this.
void fuzz_one_input(void);

bool has_input_left(void);
// These return zeros once the input is exhausted.
void choose_bytes(void *bytes, size_t size);
uint32_t choose_word(void);
uint32_t choose_below(uint32_t limit);
// Returns true for one input byte in 16, and never for zero.
bool choose_rare(void);

#endif
