// The host's end of the UART, written from docs/protocol.md. It validates every frame that the device sends.
#ifndef FUZZ_WIRE_H
#define FUZZ_WIRE_H

#include "engine.h"
#include "protocol/wire.h"

#define MORE 0x80
#define HEADER_BYTES 7
#define MAX_ENCODED_BYTES (1 + HEADER_BYTES + WIRE_FRAGMENT_BYTES + 4)

typedef struct __attribute__((packed)) {
    uint8_t version, type;
    uint32_t nonce;
    uint8_t fragment;
    // Includes space for the CRC, and for an oversized frame.
    uint8_t payload[WIRE_FRAGMENT_BYTES + 8];
    size_t size;
} wire_frame;

typedef struct {
    uint8_t type;
    uint32_t nonce;
    size_t size;
    // Includes space for an oversized message.
    _Alignas(4) uint8_t bytes[WIRE_MAX_MESSAGE_BYTES + 512];
} wire_message;

// The device's reply to the last wire_send, with type 0 if there was none, and the last request that it sent.
extern wire_message reply, device_request;
extern unsigned error_frame_count;

// `encoded` contains no zero byte. Returns false if it is corrupt.
bool wire_decode(wire_frame *frame, const uint8_t *encoded, size_t size);
// Writes the frame with both delimiters, and returns the length. A `size` that has wrapped below zero truncates the
// header.
size_t wire_encode(uint8_t bytes[sizeof(wire_frame)], wire_frame frame);
wire_frame wire_get_fragment(const wire_message *message, size_t index);
size_t wire_count_fragments(const wire_message *message);

void wire_on_device_output(const uint8_t *bytes, size_t size);
void wire_send(const wire_message *message);
// Sends a request with a new nonce, and returns whether it succeeded.
bool wire_request(uint8_t type, const void *payload, size_t size);
bool wire_is_rejected(wire_error code);

// Writes a payload of up to `max_size` bytes, usually short, and returns its size. Only the start of a long one comes
// from the input.
size_t choose_payload(uint8_t *bytes, size_t max_size);
// With a probability of 1 in 16, changes a byte of `message` or its size. Returns whether it did.
bool maybe_tamper(wire_message *message);

#endif
