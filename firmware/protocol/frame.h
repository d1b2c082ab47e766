// Frames on the UART: a header, a payload and a CRC, COBS-encoded and delimited by zero bytes.
#ifndef PROTOCOL_FRAME_H
#define PROTOCOL_FRAME_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint8_t version;
    uint8_t type;
    uint8_t fragment;
    uint32_t nonce;
    uint32_t crc;
    // Word-aligned, and valid until the next frame_receive.
    uint8_t *payload;
    size_t size;
} frame;

// FRAME_PENDING means that part of a frame has been received.
typedef enum { FRAME_NONE, FRAME_PENDING, FRAME_READY, FRAME_CORRUPT, FRAME_TOO_SHORT } frame_status;

// Reads received bytes up to the end of one frame, without waiting. `received` is valid after FRAME_READY.
frame_status frame_receive(frame *received);

// size <= WIRE_FRAGMENT_BYTES
void frame_send(uint8_t type, uint32_t nonce, uint8_t fragment, const void *payload, size_t size);

#endif
