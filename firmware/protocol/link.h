// Complete messages over a lossy link: fragmentation, retransmission in both directions, and errors.
#ifndef PROTOCOL_LINK_H
#define PROTOCOL_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/wire.h"

// A slot stores the last message sent through it, for retransmission. Each kind of traffic has a separate slot, so that
// it cannot displace another's. The caller owns the payload, which must not change until the slot is reused or cleared.
typedef enum { LINK_SLOT_SESSION, LINK_SLOT_HANDSHAKE, LINK_SLOT_OTHER, LINK_SLOT_COUNT } link_slot;

typedef struct {
    uint8_t type;
    uint32_t nonce;
    // The last frame's CRC, which identifies a retransmission.
    uint32_t crc;
    // Word-aligned. The caller may overwrite it, until the next link_poll.
    uint8_t *payload;
    size_t size;
    // For a reply: the slot of its request.
    link_slot slot;
    // timer_get_work_cycles() on completion, minus the cycles spent receiving the message.
    uint32_t start_cycles;
} message;

typedef struct {
    uint32_t corrupt_frames, rejections, retries;
    // Subsets of `rejections`.
    uint32_t unknown_peers, forgeries, replays;
} link_counters;

extern link_counters link_counts;

// Processes at most one frame, without waiting. Returns true if `received` is a request that is not a retransmission,
// or the reply to a link_request. Its type is TYPE_ERROR if that request was rejected, or was a handshake's and timed
// out.
bool link_poll(message *received);
// Calls timer_sleep with `timeout_ms`, or with the time until the next retransmission if that is shorter.
void link_sleep(uint32_t timeout_ms);
// Returns whether `timeout_ms` has passed since `start_ms`. If not, reduces `*max_sleep_ms` to the time that is left.
bool link_check_timeout(uint32_t start_ms, uint32_t timeout_ms, uint32_t *max_sleep_ms);
// Polls and sleeps until there is a message.
void link_receive(message *received);

// Sends a reply, and stores it in `slot` to send again if `request` is retransmitted.
void link_reply(link_slot slot, const message *request, const void *payload, size_t size);
// Sends a reply without storing it, for an idempotent `request`.
void link_reply_unstored(const message *request, const void *payload, size_t size);
void link_reject(const message *request, wire_error code, uint8_t detail);
void link_notify(wire_notice notice);

// Sends a request, and retransmits it until `slot` is reused or cleared, so that a forged reply does not end the wait.
void link_request(link_slot slot, uint8_t type, uint32_t nonce, const void *payload, size_t size);
void link_clear_slot(link_slot slot);

#endif
