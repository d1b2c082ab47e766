#include "hal/memory.h"

MEMORY_RUNTIME __attribute__((hot)) void *memcpy(void *restrict destination, const void *restrict source, size_t size)
{
    uint8_t *out = destination, *end = out + size;
    const uint8_t *in = source;
    if (memory_is_aligned(out) && memory_is_aligned(in)) {
        for (uint8_t *blocks_end = out + (size & ~(size_t)15); out != blocks_end; out += 16, in += 16) {
            const memory_word *words = (const memory_word *)in;
            memory_word *target = (memory_word *)out;
            uint32_t a = words[0], b = words[1], c = words[2], d = words[3];
            target[0] = a, target[1] = b, target[2] = c, target[3] = d;
        }
    }
    while (out != end)
        *out++ = *in++;
    return destination;
}

MEMORY_RUNTIME __attribute__((hot)) void *memset(void *destination, int value, size_t size)
{
    uint8_t *out = destination, *end = out + size;
    if (memory_is_aligned(out)) {
        uint32_t word = (uint8_t)value * 0x01010101u;
        for (uint8_t *blocks_end = out + (size & ~(size_t)15); out != blocks_end; out += 16) {
            memory_word *target = (memory_word *)out;
            target[0] = word, target[1] = word, target[2] = word, target[3] = word;
        }
        for (; end - out >= 4; out += 4)
            *(memory_word *)out = word;
    }
    while (out != end)
        *out++ = value;
    return destination;
}
