#include "hal/stack.h"

#include <stdint.h>

#define FILL_PATTERN 0x5a17c3e9u

// From link.ld.
extern volatile uint32_t stack_bottom[], stack_top[];

void stack_paint(void)
{
    uint32_t *stack_pointer;
    __asm__ volatile("mv %0, sp" : "=r"(stack_pointer));
    for (volatile uint32_t *word = stack_bottom; word < stack_pointer; word++)
        *word = FILL_PATTERN;
}

size_t stack_get_used_bytes(void)
{
    volatile uint32_t *word = stack_bottom;
    while (*word == FILL_PATTERN)
        word++;
    return (uintptr_t)stack_top - (uintptr_t)word;
}

void stack_wipe(void)
{
    volatile uint32_t *word = (uint32_t *)((uintptr_t)stack_top - stack_get_used_bytes()), *stack_pointer;
    __asm__ volatile("mv %0, sp" : "=r"(stack_pointer));
    while (word < stack_pointer)
        *word++ = 0;
}

size_t stack_get_size(void)
{
    return (uintptr_t)stack_top - (uintptr_t)stack_bottom;
}
