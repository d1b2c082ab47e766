// Length-prefixed byte strings to and from the test, on standard output and input.
#ifndef NATIVE_PIPE_H
#define NATIVE_PIPE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint8_t *bytes;
    size_t size;
} blob;

void pipe_send(const void *bytes, size_t size);

// Returns a heap allocation of the exact size, so that AddressSanitizer detects any overrun. Exits at end of file.
blob pipe_receive(void);
uint32_t pipe_receive_number(void);
void pipe_receive_into(void *bytes, size_t size);

#endif
