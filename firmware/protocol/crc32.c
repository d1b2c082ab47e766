#include "protocol/crc32.h"

#include "hal/memory.h"

// A CRC is linear, so a byte's entry is the sum of its bits' entries. Bit 7's is the reflected polynomial.
#define ENTRY(i)                                                                                  \
    (((i) & 1 ? 0x77073096u : 0) ^ ((i) & 2 ? 0xee0e612cu : 0) ^ ((i) & 4 ? 0x076dc419u : 0) ^    \
     ((i) & 8 ? 0x0edb8832u : 0) ^ ((i) & 16 ? 0x1db71064u : 0) ^ ((i) & 32 ? 0x3b6e20c8u : 0) ^  \
     ((i) & 64 ? 0x76dc4190u : 0) ^ ((i) & 128 ? 0xedb88320u : 0))
#define ENTRIES_4(i) ENTRY(i), ENTRY(i + 1), ENTRY(i + 2), ENTRY(i + 3)
#define ENTRIES_16(i) ENTRIES_4(i), ENTRIES_4(i + 4), ENTRIES_4(i + 8), ENTRIES_4(i + 12)
#define ENTRIES_64(i) ENTRIES_16(i), ENTRIES_16(i + 16), ENTRIES_16(i + 32), ENTRIES_16(i + 48)
static const uint32_t table[256] = {ENTRIES_64(0), ENTRIES_64(64), ENTRIES_64(128), ENTRIES_64(192)};

static uint32_t shift_byte(uint32_t crc)
{
    return table[crc & 0xff] ^ crc >> 8;
}

uint32_t crc32(const uint8_t *bytes, size_t size)
{
    const uint8_t *end = bytes + size;
    uint32_t crc = 0xffffffff;
    while (bytes != end && !memory_is_aligned(bytes))
        crc = shift_byte(crc ^ *bytes++);
    for (; end - bytes >= 4; bytes += 4)
        crc = shift_byte(shift_byte(shift_byte(shift_byte(crc ^ *(const memory_word *)bytes))));
    while (bytes != end)
        crc = shift_byte(crc ^ *bytes++);
    return ~crc;
}

uint32_t crc32_constant_time(const uint8_t *bytes, size_t size)
{
    uint32_t crc = 0xffffffff;
    while (size-- > 0) {
        crc ^= *bytes++;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (-(crc & 1) & ENTRY(128));
    }
    return ~crc;
}
