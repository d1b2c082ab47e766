#include "protocol/link.h"

#include "hal/memory.h"
#include "hal/timer.h"
#include "protocol/frame.h"

#define ALL_FRAGMENTS 0xffffffffu
#define MISSING_BYTES 5
#define MAX_TRANSMISSIONS 8
#define RETRANSMIT_INTERVAL_MS 250
// The interval after MAX_TRANSMISSIONS of the session's request, which is never abandoned.
#define SLOW_RETRANSMIT_INTERVAL_MS 4000

typedef struct {
    // Zero if the slot is empty.
    uint8_t type;
    uint32_t nonce;
    const uint8_t *payload;
    size_t size;
    // For a reply: its request's CRC.
    uint32_t crc;
    // For a request: how often it has been sent, and the time of its last transmission or reply fragment.
    uint32_t transmission_count, last_activity_ms;
} sent_message;

link_counters link_counts;

static sent_message retransmit_slots[LINK_SLOT_COUNT];

static struct {
    uint8_t type;
    uint32_t nonce;
    // One bit for each fragment.
    uint32_t received_mask;
    _Alignas(4) uint8_t bytes[WIRE_MAX_MESSAGE_BYTES];
} assembly MEMORY_LARGE;

static bool is_request(uint8_t type)
{
    return !(type & WIRE_REPLY_FLAG);
}

// Sends the fragments in `fragment_mask`, and always the last one, which makes the receiver respond.
static void send_fragments(const sent_message *sent, uint32_t fragment_mask)
{
    const uint8_t *next = sent->payload;
    size_t remaining = sent->size;
    uint8_t index = 0;
    for (; remaining > WIRE_FRAGMENT_BYTES; index++, next += WIRE_FRAGMENT_BYTES, remaining -= WIRE_FRAGMENT_BYTES)
        if (fragment_mask >> index & 1)
            frame_send(sent->type, sent->nonce, index | WIRE_MORE_FLAG, next, WIRE_FRAGMENT_BYTES);
    frame_send(sent->type, sent->nonce, index, next, remaining);
}

static void send_error(uint8_t type, uint32_t nonce, wire_error code, uint8_t detail)
{
    if (!is_request(type))
        return;
    link_counts.rejections += code != ERROR_DAMAGED;
    link_counts.unknown_peers += code == ERROR_UNKNOWN_PEER;
    link_counts.forgeries += code == ERROR_AUTHENTICATION;
    link_counts.replays += code == ERROR_REPLAY;
    frame_send(TYPE_ERROR, nonce, 0, (uint8_t[]){code, type, detail}, 3);
}

static sent_message *find_sent_message(uint8_t type, uint32_t nonce)
{
    for (sent_message *sent = retransmit_slots; type != 0 && sent != retransmit_slots + LINK_SLOT_COUNT; sent++)
        if (sent->type == type && sent->nonce == nonce)
            return sent;
    return NULL;
}

static void request_missing_fragments(const frame *last_fragment, uint32_t missing_mask)
{
    uint8_t payload[MISSING_BYTES] = {last_fragment->type};
    memcpy(payload + 1, &missing_mask, sizeof missing_mask);
    uint8_t type = is_request(last_fragment->type) ? TYPE_MISSING_REQUEST : TYPE_MISSING;
    frame_send(type, last_fragment->nonce, 0, payload, sizeof payload);
}

static void retransmit_missing_fragments(const frame *request)
{
    const sent_message *sent =
        request->size == MISSING_BYTES ? find_sent_message(request->payload[0], request->nonce) : NULL;
    if (!sent) {
        send_error(request->type, request->nonce, ERROR_BAD_REQUEST, 0);
        return;
    }
    uint32_t fragment_mask;
    memcpy(&fragment_mask, request->payload + 1, sizeof fragment_mask);
    send_fragments(sent, fragment_mask);
}

// Stores the fragment `part`. If that completes its message, sets `part` to the complete message and returns true.
static bool add_fragment(frame *part)
{
    bool has_more = part->fragment & WIRE_MORE_FLAG;
    uint8_t index = part->fragment & ~WIRE_MORE_FLAG;
    size_t offset = index * WIRE_FRAGMENT_BYTES;
    bool is_malformed = has_more ? part->size != WIRE_FRAGMENT_BYTES : part->size == 0;
    if (is_malformed || offset + part->size > WIRE_MAX_MESSAGE_BYTES) {
        send_error(part->type, part->nonce, is_malformed ? ERROR_BAD_REQUEST : ERROR_TOO_LONG, 0);
        return false;
    }

    bool is_same_message = assembly.type == part->type && assembly.nonce == part->nonce;
    if (has_more) {
        // DATA is the only request that needs fragments, so a request of another type must not displace it.
        if (assembly.type == TYPE_DATA && assembly.received_mask && part->type != TYPE_DATA && is_request(part->type))
            return false;
        if (!is_same_message)
            assembly.type = part->type, assembly.nonce = part->nonce, assembly.received_mask = 0;
        memcpy(assembly.bytes + offset, part->payload, part->size);
        assembly.received_mask |= 1u << index;
        return false;
    }

    uint32_t missing_mask = ~(is_same_message ? assembly.received_mask : 0) & ((1u << index) - 1);
    if (missing_mask) {
        request_missing_fragments(part, missing_mask);
        return false;
    }
    memcpy(assembly.bytes + offset, part->payload, part->size);
    // The caller may decrypt in place, after which these bytes are no longer the fragments.
    assembly.received_mask = 0;
    part->payload = assembly.bytes;
    part->size += offset;
    return true;
}

// Returns the pending request to which the reply or ERROR `reply` belongs, or NULL.
static sent_message *find_pending_request(const frame *reply)
{
    uint8_t type = reply->type & ~WIRE_REPLY_FLAG;
    if (reply->type == TYPE_ERROR)
        type = reply->size >= 2 && reply->fragment == 0 ? reply->payload[1] : 0;
    return is_request(type) ? find_sent_message(type, reply->nonce) : NULL;
}

// Returns true if `part` has become a message for the caller.
static bool accept_frame(frame *part, link_slot *slot)
{
    if (part->version != WIRE_PROTOCOL_VERSION) {
        send_error(part->type, part->nonce, ERROR_BAD_VERSION, WIRE_PROTOCOL_VERSION);
        return false;
    }
    if (part->type == TYPE_MISSING || part->type == TYPE_MISSING_REQUEST) {
        retransmit_missing_fragments(part);
        return false;
    }
    if (is_request(part->type)) {
        const sent_message *reply = find_sent_message(part->type | WIRE_REPLY_FLAG, part->nonce);
        if (reply && reply->crc == part->crc) {
            link_counts.retries++;
            send_fragments(reply, ALL_FRAGMENTS);
            return false;
        }
    } else {
        sent_message *request = find_pending_request(part);
        if (!request)
            return false;
        *slot = request - retransmit_slots;
        if (part->fragment & WIRE_MORE_FLAG)
            request->last_activity_ms = timer_get_ms();
    }
    return part->fragment == 0 || add_fragment(part);
}

static uint32_t get_ms_until_retransmit(const sent_message *sent)
{
    if (sent->transmission_count == 0)
        return TIMER_NO_TIMEOUT;
    uint32_t elapsed_ms = timer_get_ms() - sent->last_activity_ms;
    uint32_t interval_ms =
        sent->transmission_count > MAX_TRANSMISSIONS ? SLOW_RETRANSMIT_INTERVAL_MS : RETRANSMIT_INTERVAL_MS;
    return elapsed_ms < interval_ms ? interval_ms - elapsed_ms : 0;
}

// Retransmits the requests that are due. Returns one that has reached MAX_TRANSMISSIONS, or NULL.
static sent_message *retransmit_due_requests(void)
{
    for (sent_message *sent = retransmit_slots; sent != retransmit_slots + LINK_SLOT_COUNT; sent++) {
        if (get_ms_until_retransmit(sent) > 0)
            continue;
        if (sent->transmission_count++ == MAX_TRANSMISSIONS && sent != retransmit_slots + LINK_SLOT_SESSION)
            return sent;
        send_fragments(sent, ALL_FRAGMENTS);
        sent->last_activity_ms = timer_get_ms();
    }
    return NULL;
}

bool link_poll(message *received)
{
    // The cycles that earlier calls have spent on the message that is being received.
    static uint32_t receive_cycles;
    uint32_t start_cycles = timer_get_work_cycles() - receive_cycles;

    const sent_message *expired = retransmit_due_requests();
    if (expired) {
        *received = (message){.type = TYPE_ERROR, .slot = expired - retransmit_slots};
        link_clear_slot(received->slot);
        return true;
    }

    frame part;
    link_slot slot = LINK_SLOT_OTHER;
    frame_status status = frame_receive(&part);
    // A poll that receives nothing adds no cycles to any message.
    if (status == FRAME_NONE)
        return false;
    receive_cycles = 0;
    if (status == FRAME_READY && accept_frame(&part, &slot)) {
        *received = (message){part.type, part.nonce, part.crc, part.payload, part.size, slot, start_cycles};
        return true;
    }
    if (status == FRAME_PENDING || (status == FRAME_READY && part.fragment & WIRE_MORE_FLAG))
        receive_cycles = timer_get_work_cycles() - start_cycles;
    link_counts.corrupt_frames += status == FRAME_CORRUPT || status == FRAME_TOO_SHORT;
    if (status == FRAME_CORRUPT)
        send_error(0, 0, ERROR_DAMAGED, 0);
    return false;
}

void link_sleep(uint32_t timeout_ms)
{
    for (const sent_message *sent = retransmit_slots; sent != retransmit_slots + LINK_SLOT_COUNT; sent++) {
        uint32_t due_ms = get_ms_until_retransmit(sent);
        if (due_ms < timeout_ms)
            timeout_ms = due_ms;
    }
    timer_sleep(timeout_ms);
}

bool link_check_timeout(uint32_t start_ms, uint32_t timeout_ms, uint32_t *max_sleep_ms)
{
    uint32_t elapsed_ms = timer_get_ms() - start_ms;
    if (elapsed_ms >= timeout_ms)
        return true;
    if (timeout_ms - elapsed_ms < *max_sleep_ms)
        *max_sleep_ms = timeout_ms - elapsed_ms;
    return false;
}

void link_receive(message *received)
{
    while (!link_poll(received))
        link_sleep(TIMER_NO_TIMEOUT);
}

static sent_message create_reply(const message *request, const void *payload, size_t size)
{
    return (sent_message){request->type | WIRE_REPLY_FLAG, request->nonce, payload, size, .crc = request->crc};
}

void link_reply(link_slot slot, const message *request, const void *payload, size_t size)
{
    retransmit_slots[slot] = create_reply(request, payload, size);
    send_fragments(&retransmit_slots[slot], ALL_FRAGMENTS);
}

void link_reply_unstored(const message *request, const void *payload, size_t size)
{
    sent_message reply = create_reply(request, payload, size);
    send_fragments(&reply, ALL_FRAGMENTS);
}

void link_reject(const message *request, wire_error code, uint8_t detail)
{
    send_error(request->type, request->nonce, code, detail);
}

void link_notify(wire_notice notice)
{
    frame_send(TYPE_NOTICE, 0, 0, &(uint8_t){notice}, 1);
}

void link_request(link_slot slot, uint8_t type, uint32_t nonce, const void *payload, size_t size)
{
    retransmit_slots[slot] = (sent_message){type, nonce, payload, size, .transmission_count = 1};
    send_fragments(&retransmit_slots[slot], ALL_FRAGMENTS);
    retransmit_slots[slot].last_activity_ms = timer_get_ms();
}

void link_clear_slot(link_slot slot)
{
    retransmit_slots[slot].type = 0, retransmit_slots[slot].transmission_count = 0;
    // The next session's nonces restart, so a stale fragment could be mistaken for one of that session's.
    if (slot == LINK_SLOT_SESSION)
        assembly.received_mask = 0;
}
