// The stack's high-water mark.
#ifndef HAL_STACK_H
#define HAL_STACK_H

#include <stddef.h>

// Fills the unused stack with a pattern. It is not zero, because wiping a secret also writes zeros.
void stack_paint(void);
// Zeroes the stack between the high-water mark and the stack pointer, which leaves the mark unchanged.
void stack_wipe(void);
// Return the high-water mark since stack_paint, and the size of the stack's RAM, in bytes.
size_t stack_get_used_bytes(void);
size_t stack_get_size(void);

#endif
