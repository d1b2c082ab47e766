// Converts keys and secrets between their standard's byte encoding and the accelerator's words.
#ifndef DRIVER_ENCODING_H
#define DRIVER_ENCODING_H

#include "driver/ecc.h"
#include "hal/memory.h"

// Index of the first word of the y-coordinate in a register window.
#define Y_WORD (ECC_COORDINATE_STRIDE / 4)

static inline uint32_t compute_parity(uint32_t word)
{
    word ^= word >> 1;
    word ^= word >> 2;
    return (word & 0x11111111) * 0x11111111 >> 28 & 1;
}

#if ECC_SEC1

enum { SEC1_INFINITY = 0, SEC1_EVEN = 2, SEC1_ODD, SEC1_UNCOMPRESSED };

// Returns word `i` of the big-endian `integer`. Word 0 is the least significant.
static inline uint32_t get_integer_word(const void *integer, size_t i)
{
    const uint8_t *end = (const uint8_t *)integer + ECC_ELEMENT_BYTES - 4 * i;
    if (i < ECC_ELEMENT_BYTES / 4)
        return end[-1] | end[-2] << 8 | end[-3] << 16 | (uint32_t)end[-4] << 24;
    uint32_t word = 0;
    for (const uint8_t *byte = integer; byte != end; byte++)
        word = word << 8 | *byte;
    return word;
}

static inline void write_integer(volatile uint32_t *registers, const void *integer)
{
    for (size_t i = 0; i < ECC_ELEMENT_WORDS; i++)
        registers[i] = get_integer_word(integer, i);
}

// This and read_point return the XOR of the words, for the parity check.
static inline uint32_t read_integer(void *integer, const volatile uint32_t *registers)
{
    uint32_t top_word = ECC_ELEMENT_BYTES % 4 ? registers[ECC_ELEMENT_WORDS - 1] : 0, checksum = top_word;
    uint8_t *end = (uint8_t *)integer + ECC_ELEMENT_BYTES;
    for (size_t i = 0; i < ECC_ELEMENT_BYTES / 4; i++, end -= 4) {
        uint32_t word = registers[i];
        checksum ^= word;
        end[-1] = word, end[-2] = word >> 8, end[-3] = word >> 16, end[-4] = word >> 24;
    }
    for (; end != integer; top_word >>= 8)
        *--end = top_word;
    return checksum;
}

static inline ecc_errors write_point(volatile uint32_t *registers, const uint32_t *point, size_t size)
{
    const uint8_t *bytes = (const uint8_t *)point;
    if (size == 1 && bytes[0] == SEC1_INFINITY)
        return ECC_ERRORS_AT_INFINITY;
    if (size != ECC_PUBLIC_KEY_BYTES || bytes[0] != SEC1_UNCOMPRESSED)
        return ECC_ERRORS_MALFORMED;
    write_integer(registers, bytes + 1);
    write_integer(registers + Y_WORD, bytes + 1 + ECC_ELEMENT_BYTES);
    return 0;
}

static inline uint32_t read_point(uint32_t *point, const volatile uint32_t *registers)
{
    uint8_t *bytes = (uint8_t *)point;
    bytes[0] = SEC1_UNCOMPRESSED;
    return read_integer(bytes + 1, registers) ^ read_integer(bytes + 1 + ECC_ELEMENT_BYTES, registers + Y_WORD);
}

// Returns false, and writes nothing, unless the `size` bytes of `point` are a compressed point.
static inline bool write_compressed_point(volatile uint32_t *registers, const uint32_t *point, size_t size)
{
    const uint8_t *bytes = (const uint8_t *)point;
    if (size != 1 + ECC_ELEMENT_BYTES || (bytes[0] != SEC1_EVEN && bytes[0] != SEC1_ODD))
        return false;
    write_integer(registers, bytes + 1);
    registers[Y_WORD] = bytes[0] == SEC1_ODD;
    return true;
}

#else

_Static_assert(ECC_PUBLIC_KEY_BYTES == 4 * ECC_ELEMENT_WORDS, "an RFC 7748 key must fill ECC_ELEMENT_WORDS");

// Returns the XOR of the words, for the parity check.
static inline uint32_t read_integer(uint32_t *integer, const volatile uint32_t *registers)
{
    uint32_t words[ECC_ELEMENT_WORDS], checksum = 0;
    memory_load_words(words, registers, ECC_ELEMENT_WORDS);
    _Pragma("GCC unroll 8")
    for (size_t i = 0; i < ECC_ELEMENT_WORDS; i++)
        integer[i] = words[i], checksum ^= words[i];
    return checksum;
}

#define read_point read_integer

static inline uint32_t get_integer_word(const uint32_t *integer, size_t i)
{
    return integer[i];
}

static inline ecc_errors write_point(volatile uint32_t *registers, const uint32_t *point, size_t size)
{
    if (size != ECC_PUBLIC_KEY_BYTES)
        return ECC_ERRORS_MALFORMED;
    memory_move_words(registers, point, ECC_ELEMENT_WORDS);
    return 0;
}

#endif

#endif
