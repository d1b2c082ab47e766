#ifndef PROTOCOL_CRC32_H
#define PROTOCOL_CRC32_H

#include <stddef.h>
#include <stdint.h>

// Returns the CRC-32 of zlib and Ethernet.
uint32_t crc32(const uint8_t *bytes, size_t size);
// Returns the same CRC without a table lookup, whose cache timing would leak `bytes`.
uint32_t crc32_constant_time(const uint8_t *bytes, size_t size);

#endif
