// The part of <string.h> that the firmware has in place of a C library, and word access to byte buffers.
#ifndef HAL_MEMORY_H
#define HAL_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Marks a function to which GCC emits calls after link-time optimisation, and stops GCC from converting its loops into
// such calls.
#define MEMORY_RUNTIME __attribute__((used, optimize("no-tree-loop-distribute-patterns")))

// Puts a zero-initialised variable in the stack's RAM, which leaves an app more of the main RAM.
#define MEMORY_AUXILIARY __attribute__((section(".bss.auxiliary")))

// Keeps a large zero-initialised buffer apart from the small variables, so that those all lie near the global pointer.
// It is empty in native builds, because AddressSanitizer does not check variables in named sections.
#ifdef __riscv
#define MEMORY_LARGE __attribute__((section(".bss.large")))
#else
#define MEMORY_LARGE
#endif

typedef uint32_t __attribute__((may_alias)) memory_word;

// VexRiscv traps on a word access that is not aligned.
static inline bool memory_is_aligned(const void *address)
{
    return (uintptr_t)address % sizeof(memory_word) == 0;
}

// Loads up to 8 words into the local array `loaded`, which stays in the CPU's registers. Alternating loads and stores
// would stall on each load.
static inline void memory_load_words(uint32_t *loaded, const volatile uint32_t *source, size_t word_count)
{
    _Pragma("GCC unroll 8")
    for (size_t i = 0; i < word_count; i++)
        loaded[i] = source[i];
}

// Copies up to 8 words. Either side may be a peripheral.
static inline void memory_move_words(volatile uint32_t *destination, const volatile uint32_t *source, size_t word_count)
{
    uint32_t loaded[8];
    memory_load_words(loaded, source, word_count);
    _Pragma("GCC unroll 8")
    for (size_t i = 0; i < word_count; i++)
        destination[i] = loaded[i];
}

void *memcpy(void *restrict destination, const void *restrict source, size_t size);
void *memset(void *destination, int value, size_t size);

#endif
