// Fuzzes frame.c and link.c with arbitrary bytes, frames and fragments. The firmware echoes, and sends requests.
#include "hardware.h"
#include "protocol/link.h"
#include "wire.h"

// The valid frames that have been sent to the device.
static wire_frame sent[128];
static size_t sent_count;
static unsigned corrupt_count, delivered_count;
static uint8_t stored_payloads[LINK_SLOT_COUNT][WIRE_MAX_MESSAGE_BYTES];
static link_slot next_slot;

static bool was_sent(const message *received, size_t offset)
{
    bool has_more = received->size - offset > WIRE_FRAGMENT_BYTES;
    size_t size = has_more ? WIRE_FRAGMENT_BYTES : received->size - offset;
    for (const wire_frame *frame = sent + (has_more ? 0 : sent_count - 1); frame != sent + sent_count; frame++)
        if (frame->version == WIRE_PROTOCOL_VERSION && frame->type == received->type &&
            frame->nonce == received->nonce && frame->fragment == (offset / WIRE_FRAGMENT_BYTES | has_more * MORE) &&
            frame->size == size && memcmp(frame->payload, received->payload + offset, size) == 0)
            return true;
    return false;
}

static int run_echo_firmware(void)
{
    for (message received;;) {
        link_receive(&received);
        // One of the device's requests has timed out.
        if (!received.payload)
            continue;
        delivered_count++;
        assert(sent_count > 0 && received.size <= WIRE_MAX_MESSAGE_BYTES && (uintptr_t)received.payload % 4 == 0);
        for (size_t offset = 0; offset == 0 || offset < received.size; offset += WIRE_FRAGMENT_BYTES)
            assert(was_sent(&received, offset));
        if (received.type & WIRE_REPLY_FLAG) {
            link_clear_slot(received.slot);
        } else if (received.type > TYPE_SAMPLES) {
            link_reject(&received, ERROR_UNKNOWN_TYPE, 0);
        } else {
            memcpy(stored_payloads[next_slot], received.payload, received.size);
            link_reply(next_slot, &received, stored_payloads[next_slot], received.size);
        }
        // Overwrite the payload, as in-place decryption does.
        memset(received.payload, 0xee, received.size);
    }
}

// Feeds `bytes` one frame at a time, and compares the device's handling of each frame with wire_decode's result.
static void feed_and_check(const uint8_t *bytes, size_t size)
{
    static uint8_t encoded[MAX_ENCODED_BYTES + 1];
    static size_t encoded_size;
    for (size_t count; size > 0 && sent_count < sizeof sent / sizeof *sent; bytes += count, size -= count) {
        count = strnlen((const char *)bytes, size);
        size_t copy_size = count < sizeof encoded - encoded_size ? count : sizeof encoded - encoded_size;
        memcpy(encoded + encoded_size, bytes, copy_size), encoded_size += copy_size;
        bool is_frame_end = count < size;
        bool is_valid = is_frame_end && wire_decode(sent + sent_count, encoded, encoded_size);
        const wire_frame *frame = sent + sent_count;
        sent_count += is_valid, count += is_frame_end;
        corrupt_count += is_frame_end && encoded_size > 0 && !is_valid;
        encoded_size = is_frame_end ? 0 : encoded_size;

        unsigned handled_count = delivered_count + link_counts.retries, old_error_count = error_frame_count;
        board_feed(bytes, count);
        handled_count = delivered_count + link_counts.retries - handled_count;
        assert(link_counts.corrupt_frames == corrupt_count && handled_count <= is_valid);
        if (is_valid && frame->type & WIRE_REPLY_FLAG)
            assert(error_frame_count == old_error_count);
        else if (is_valid && frame->version == WIRE_PROTOCOL_VERSION && frame->fragment == 0 &&
                 frame->type != TYPE_MISSING)
            assert(handled_count);
    }
}

static void send_frame(wire_frame frame)
{
    uint8_t bytes[sizeof frame];
    if (choose_rare())
        frame.size = -(size_t)choose_below(HEADER_BYTES + 1);
    size_t size = wire_encode(bytes, frame);
    if (choose_rare())
        bytes[choose_below(size)] = choose_below(256);
    feed_and_check(bytes, choose_rare() ? choose_below(size) : size);
}

static uint32_t choose_nonce(void)
{
    return choose_rare() ? choose_word() : choose_below(4);
}

static uint8_t choose_type(void)
{
    static const uint8_t common_types[] = {TYPE_HELLO, TYPE_DATA, TYPE_HELLO | WIRE_REPLY_FLAG,
                                           TYPE_DATA | WIRE_REPLY_FLAG, TYPE_ERROR};
    return choose_rare() ? choose_below(256) : common_types[choose_below(sizeof common_types)];
}

void fuzz_one_input(void)
{
    static wire_message message;
    wire_frame frame;
    board_boot(run_echo_firmware);
    while (has_input_left()) {
        switch (choose_below(9)) {
        case 0:
            feed_and_check(frame.payload, choose_payload(frame.payload, sizeof frame.payload));
            break;
        case 1:
            frame.version = choose_rare() ? choose_below(256) : WIRE_PROTOCOL_VERSION;
            frame.type = choose_type(), frame.nonce = choose_nonce(), frame.fragment = choose_below(256);
            frame.size = choose_payload(frame.payload, WIRE_FRAGMENT_BYTES + 2);
            send_frame(frame);
            break;
        case 2:
            message.type = choose_type(), message.nonce = choose_nonce();
            message.size = choose_payload(message.bytes, sizeof message.bytes);
            break;
        case 3:
            for (uint32_t lost_mask = choose_word(), i = 0; i < wire_count_fragments(&message); i++)
                if (!(lost_mask >> i & 1))
                    send_frame(wire_get_fragment(&message, i));
            break;
        case 4:
            send_frame(wire_get_fragment(&message, choose_below(wire_count_fragments(&message))));
            break;
        case 5:
            board.milliseconds += choose_rare() ? choose_word() : 2 * choose_below(256);
            board_feed(NULL, 0);
            break;
        case 6:
            frame.type = choose_below(2) ? TYPE_DATA : TYPE_HELLO, frame.nonce = choose_nonce();
            link_request(next_slot, frame.type, frame.nonce, stored_payloads[next_slot],
                         choose_below(WIRE_MAX_MESSAGE_BYTES + 1));
            break;
        case 7:
            frame = (wire_frame){.version = WIRE_PROTOCOL_VERSION};
            frame.type = choose_below(2) ? TYPE_MISSING : TYPE_MISSING_REQUEST;
            frame.nonce = choose_nonce(), frame.payload[0] = choose_type();
            frame.size = choose_rare() ? choose_below(8) : 5;
            choose_bytes(frame.payload + 1, 4);
            send_frame(frame);
            break;
        default:
            next_slot = choose_below(LINK_SLOT_COUNT);
        }
    }
}
