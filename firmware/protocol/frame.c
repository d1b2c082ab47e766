#include "protocol/frame.h"

#include "hal/memory.h"
#include "hal/uart.h"
#include "protocol/crc32.h"
#include "protocol/wire.h"

// Offsets in an encoded frame. Below 254 bytes, COBS only prepends one byte and replaces each zero with the distance to
// the next, so it works in place.
enum { VERSION_OFFSET = 1, TYPE_OFFSET, NONCE_OFFSET, FRAGMENT_OFFSET = NONCE_OFFSET + 4, PAYLOAD_OFFSET };
#define CRC_BYTES 4
#define MIN_ENCODED_BYTES (PAYLOAD_OFFSET + CRC_BYTES)
#define MAX_ENCODED_BYTES (MIN_ENCODED_BYTES + WIRE_FRAGMENT_BYTES)
_Static_assert(MAX_ENCODED_BYTES < 255 && PAYLOAD_OFFSET % 4 == 0,
               "a frame must be one COBS block with an aligned payload");

static _Alignas(4) uint8_t incoming[MAX_ENCODED_BYTES + 1];
static size_t incoming_size;
static bool has_overflowed;

static uint32_t load_word(const uint8_t *bytes)
{
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static void store_word(uint8_t *bytes, uint32_t word)
{
    bytes[0] = word, bytes[1] = word >> 8, bytes[2] = word >> 16, bytes[3] = word >> 24;
}

// `encoded` contains no zero byte, so the loop terminates.
static bool decode_cobs(uint8_t *encoded, size_t size)
{
    size_t offset = 0;
    while (offset < size) {
        size_t distance = encoded[offset];
        encoded[offset] = 0;
        offset += distance;
    }
    return offset == size;
}

// Subtracting 1 from each byte sets a top bit that was clear only if some byte is zero.
static bool has_zero_byte(uint32_t word)
{
    return (word - 0x01010101) & ~word & 0x80808080;
}

// `encoded` is word-aligned, `encoded[size]` is zero, and the word that contains it is readable.
static void encode_cobs(uint8_t *encoded, size_t size)
{
    uint8_t *code = encoded, *end = encoded + size;
    *code = 1;
    for (uint8_t *word = encoded; code != end; word += 4) {
        if (!has_zero_byte(*(memory_word *)word))
            continue;
        for (uint8_t *next = word; next != word + 4 && code != end; next++)
            if (*next == 0)
                *code = next - code, code = next;
    }
}

static frame_status decode_frame(frame *received, size_t size)
{
    if (size < MIN_ENCODED_BYTES)
        return FRAME_TOO_SHORT;
    if (!decode_cobs(incoming, size))
        return FRAME_CORRUPT;
    *received = (frame){
        .version = incoming[VERSION_OFFSET],
        .type = incoming[TYPE_OFFSET],
        .fragment = incoming[FRAGMENT_OFFSET],
        .nonce = load_word(incoming + NONCE_OFFSET),
        .crc = load_word(incoming + size - CRC_BYTES),
        .payload = incoming + PAYLOAD_OFFSET,
        .size = size - MIN_ENCODED_BYTES,
    };
    uint32_t expected_crc = crc32(incoming + VERSION_OFFSET, size - VERSION_OFFSET - CRC_BYTES);
    return received->crc == expected_crc ? FRAME_READY : FRAME_CORRUPT;
}

frame_status frame_receive(frame *received)
{
    for (size_t count; (count = uart_read(incoming + incoming_size, sizeof incoming - incoming_size)) > 0;) {
        incoming_size += count;
        if (incoming[incoming_size - 1] != 0) {
            if (incoming_size == sizeof incoming)
                incoming_size = 0, has_overflowed = true;
            continue;
        }
        size_t size = incoming_size - 1;
        incoming_size = 0;
        if (has_overflowed) {
            has_overflowed = false;
            return FRAME_CORRUPT;
        }
        if (size > 0)
            return decode_frame(received, size);
    }
    return incoming_size > 0 ? FRAME_PENDING : FRAME_NONE;
}

void frame_send(uint8_t type, uint32_t nonce, uint8_t fragment, const void *payload, size_t size)
{
    // The leading delimiter is the last byte of a padding word, which keeps the payload aligned.
    static _Alignas(4) uint8_t outgoing[4 + MAX_ENCODED_BYTES + 4] MEMORY_AUXILIARY;
    uint8_t *encoded = outgoing + 4;
    encoded[VERSION_OFFSET] = WIRE_PROTOCOL_VERSION;
    encoded[TYPE_OFFSET] = type;
    store_word(encoded + NONCE_OFFSET, nonce);
    encoded[FRAGMENT_OFFSET] = fragment;
    memcpy(encoded + PAYLOAD_OFFSET, payload, size);
    uint32_t crc = crc32(encoded + VERSION_OFFSET, PAYLOAD_OFFSET - VERSION_OFFSET + size);
    store_word(encoded + PAYLOAD_OFFSET + size, crc);
    encoded[MIN_ENCODED_BYTES + size] = 0;
    encode_cobs(encoded, MIN_ENCODED_BYTES + size);
    uart_write(encoded - 1, 1 + MIN_ENCODED_BYTES + size + 1);
}
