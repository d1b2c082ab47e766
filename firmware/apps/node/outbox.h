// The queue of the application's unsolicited messages. A message stays queued for its recipient until it is removed,
// which wipes it. `fingerprint` is word-aligned in every call.
#ifndef NODE_OUTBOX_H
#define NODE_OUTBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/wire.h"

// `id_seed` sets the first message ID, so that an ID from before a reset does not match a message after it.
void outbox_start(uint32_t id_seed);

// Queues a message for `fingerprint`, in the reserve if needed and `is_connected`. Returns false if the outbox is full,
// or `size` is not from 1 to WIRE_MAX_PLAINTEXT_BYTES.
bool outbox_push(const uint8_t *fingerprint, bool is_connected, const void *bytes, size_t size);

// Returns the ID of the oldest message for `fingerprint`, or 0 if there is none. IDs rise until they wrap.
uint32_t outbox_get_id(const uint8_t *fingerprint);
// Copies the oldest message for `fingerprint`, and returns its size, or 0 if there is none.
size_t outbox_peek(uint8_t bytes[WIRE_MAX_PLAINTEXT_BYTES], const uint8_t *fingerprint);
// Removes the oldest message for `fingerprint` if its ID is `id`.
void outbox_remove(const uint8_t *fingerprint, uint32_t id);
// Removes every message for `fingerprint`.
void outbox_discard(const uint8_t *fingerprint);
// Removes every message.
void outbox_clear(void);

#endif
