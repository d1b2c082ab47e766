#include "wire.h"

#include "hardware.h"
#include "protocol/crc32.h"

wire_message reply, device_request;
unsigned error_frame_count;

bool wire_decode(wire_frame *frame, const uint8_t *encoded, size_t size)
{
    if (size < 1 + HEADER_BYTES + 4 || size > MAX_ENCODED_BYTES)
        return false;
    uint8_t *out = (uint8_t *)frame;
    for (size_t offset = 0; offset < size; offset += encoded[offset]) {
        if (offset + encoded[offset] > size)
            return false;
        memcpy(out + offset, encoded + offset + 1, encoded[offset] - 1);
        out[offset + encoded[offset] - 1] = 0;
    }
    frame->size = size - 1 - HEADER_BYTES - 4;
    uint32_t crc;
    memcpy(&crc, frame->payload + frame->size, sizeof crc);
    return crc == crc32(out, HEADER_BYTES + frame->size);
}

size_t wire_encode(uint8_t bytes[sizeof(wire_frame)], wire_frame frame)
{
    size_t checked_size = HEADER_BYTES + frame.size, size = checked_size + 4;
    memcpy(bytes + 2, &frame, checked_size);
    memcpy(bytes + 2 + checked_size, &(uint32_t){crc32(bytes + 2, checked_size)}, 4);
    bytes[0] = bytes[1] = bytes[2 + size] = 0;
    for (uint8_t *code = bytes + 1; code != bytes + 2 + size; code += *code)
        *code = 1 + strlen((char *)code + 1);
    return size + 3;
}

size_t wire_count_fragments(const wire_message *message)
{
    return message->size ? (message->size + WIRE_FRAGMENT_BYTES - 1) / WIRE_FRAGMENT_BYTES : 1;
}

wire_frame wire_get_fragment(const wire_message *message, size_t index)
{
    bool has_more = index + 1 < wire_count_fragments(message);
    size_t offset = index * WIRE_FRAGMENT_BYTES;
    wire_frame frame = {WIRE_PROTOCOL_VERSION, message->type, message->nonce, index | has_more * MORE,
                        .size = has_more ? WIRE_FRAGMENT_BYTES : message->size - offset};
    memcpy(frame.payload, message->bytes + offset, frame.size);
    return frame;
}

void wire_on_device_output(const uint8_t *bytes, size_t size)
{
    wire_frame frame;
    assert(size > 2 && bytes[0] == 0 && memchr(bytes + 1, 0, size - 1) == bytes + size - 1);
    assert(wire_decode(&frame, bytes + 1, size - 2) && frame.version == WIRE_PROTOCOL_VERSION);
    size_t offset = (frame.fragment & ~MORE) * WIRE_FRAGMENT_BYTES;
    assert(frame.fragment & MORE ? frame.size == WIRE_FRAGMENT_BYTES : frame.size > 0 || offset == 0);
    size_t id_size = frame.type == (TYPE_FETCH | WIRE_REPLY_FLAG) ? WIRE_MESSAGE_ID_BYTES : 0;
    assert(offset + frame.size <= WIRE_MAX_MESSAGE_BYTES + id_size);
    if (frame.type == TYPE_ERROR) {
        assert(frame.size == 3 && frame.payload[0] != 0 && frame.payload[1] < WIRE_REPLY_FLAG);
        error_frame_count++;
    }
    if (frame.type == TYPE_NOTICE)
        return;
    wire_message *destination = frame.type & WIRE_REPLY_FLAG ? &reply : &device_request;
    destination->type = frame.type, destination->nonce = frame.nonce, destination->size = offset + frame.size;
    memcpy(destination->bytes + offset, frame.payload, frame.size);
}

void wire_send(const wire_message *message)
{
    static uint8_t bytes[(sizeof message->bytes / WIRE_FRAGMENT_BYTES + 1) * sizeof(wire_frame)];
    size_t size = 0;
    for (size_t i = 0; i < wire_count_fragments(message); i++)
        size += wire_encode(bytes + size, wire_get_fragment(message, i));
    reply.type = 0;
    board_feed(bytes, size);
}

bool wire_request(uint8_t type, const void *payload, size_t size)
{
    static wire_message request = {.nonce = 0x6b3a91c7};
    request.type = type, request.nonce++, request.size = size;
    memcpy(request.bytes, payload, size);
    wire_send(&request);
    assert(reply.nonce == request.nonce && (reply.type == (type | WIRE_REPLY_FLAG) || reply.type == TYPE_ERROR));
    return reply.type != TYPE_ERROR;
}

bool wire_is_rejected(wire_error code)
{
    return reply.type == TYPE_ERROR && reply.bytes[0] == code;
}

size_t choose_payload(uint8_t *bytes, size_t max_size)
{
    size_t size = choose_below(max_size < 256 ? max_size + 1 : 256), prefix_size = choose_below(size + 1);
    if (max_size >= 256 && choose_rare())
        size = max_size - choose_below(max_size + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = i + i / 251;
    choose_bytes(bytes, prefix_size < size ? prefix_size : size);
    return size;
}

bool maybe_tamper(wire_message *message)
{
    if (!choose_rare())
        return false;
    size_t old_size = message->size;
    if (old_size > 0 && choose_below(2))
        message->bytes[choose_below(old_size)] ^= 1 + choose_below(255);
    else
        message->size = (old_size + 1 + choose_below(old_size + 256)) % (old_size + 257);
    return true;
}
