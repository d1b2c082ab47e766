#include "apps/node/outbox.h"

#include "apps/node/residue.h"
#include "crypto/secret.h"
#include "storage/peers.h"

// The limits for one recipient, and also for all recipients together, excluding the reserve.
#define MAX_MESSAGES WIRE_MAX_OUTBOX_MESSAGES
#define MAX_BYTES WIRE_MAX_PLAINTEXT_BYTES
// Only a connected peer may use the reserve, so an absent peer's full queue does not block its messages.
#define RESERVE_MESSAGES 8
#define RESERVE_BYTES 256
// Keeps every ID below WIRE_MAX_NONCE.
#define ID_MASK 0x3fffffffu

// An entry is unused while its message_count is 0.
typedef struct {
    _Alignas(4) uint8_t fingerprint[WIRE_FINGERPRINT_BYTES];
    // The ID of the oldest message, or 0. It is assigned on first use, so IDs on the wire do not count unsent messages.
    uint32_t id;
    uint16_t message_count, byte_count;
} recipient_entry;

static recipient_entry recipients[MAX_PEERS] MEMORY_AUXILIARY;
static uint32_t id_counter;

// All recipients' messages, oldest first, with no gaps.
static struct {
    size_t message_count, byte_count;
    uint16_t sizes[MAX_MESSAGES + RESERVE_MESSAGES];
    uint8_t recipient_indices[MAX_MESSAGES + RESERVE_MESSAGES];
    _Alignas(4) uint8_t bytes[MAX_BYTES + RESERVE_BYTES];
} queue MEMORY_LARGE;

static recipient_entry *find_recipient(const uint8_t *fingerprint)
{
    for (recipient_entry *entry = recipients; entry != recipients + MAX_PEERS; entry++)
        if (entry->message_count > 0 && peers_match_fingerprints(entry->fingerprint, fingerprint))
            return entry;
    return NULL;
}

static recipient_entry *allocate_recipient(const uint8_t *fingerprint)
{
    for (recipient_entry *entry = recipients; entry != recipients + MAX_PEERS; entry++) {
        if (entry->message_count == 0) {
            memcpy(entry->fingerprint, fingerprint, sizeof entry->fingerprint);
            return entry;
        }
    }
    return NULL;
}

// Returns the index of `recipient`'s oldest message, and sets `*offset` to its position in queue.bytes.
static size_t find_oldest(const recipient_entry *recipient, size_t *offset)
{
    size_t index = 0;
    for (*offset = 0; recipients + queue.recipient_indices[index] != recipient; index++)
        *offset += queue.sizes[index];
    return index;
}

static void remove_oldest(recipient_entry *recipient)
{
    size_t offset, index = find_oldest(recipient, &offset), size = queue.sizes[index];
    recipient->message_count--, recipient->byte_count -= size, recipient->id = 0;
    queue.message_count--, queue.byte_count -= size;
    for (; index < queue.message_count; index++) {
        queue.sizes[index] = queue.sizes[index + 1];
        queue.recipient_indices[index] = queue.recipient_indices[index + 1];
    }
    for (; offset < queue.byte_count; offset++)
        queue.bytes[offset] = queue.bytes[offset + size];
    secret_wipe(queue.bytes + queue.byte_count, size);
    residue_mark_stack();
}

void outbox_start(uint32_t id_seed)
{
    id_counter = id_seed;
}

bool outbox_push(const uint8_t *fingerprint, bool is_connected, const void *bytes, size_t size)
{
    if (size == 0 || size > MAX_BYTES)
        return false;
    if (queue.message_count >= MAX_MESSAGES + (is_connected ? RESERVE_MESSAGES : 0) ||
        queue.byte_count + size > MAX_BYTES + (is_connected ? RESERVE_BYTES : 0))
        return false;
    recipient_entry *recipient = find_recipient(fingerprint);
    if (!recipient)
        recipient = allocate_recipient(fingerprint);
    if (!recipient || recipient->message_count == MAX_MESSAGES || recipient->byte_count + size > MAX_BYTES)
        return false;
    memcpy(queue.bytes + queue.byte_count, bytes, size);
    queue.sizes[queue.message_count] = size;
    queue.recipient_indices[queue.message_count] = recipient - recipients;
    queue.message_count++, queue.byte_count += size;
    recipient->message_count++, recipient->byte_count += size;
    return true;
}

uint32_t outbox_get_id(const uint8_t *fingerprint)
{
    recipient_entry *recipient = find_recipient(fingerprint);
    if (!recipient)
        return 0;
    if (recipient->id == 0)
        recipient->id = WIRE_FIRST_MESSAGE_ID + (id_counter++ & ID_MASK);
    return recipient->id;
}

size_t outbox_peek(uint8_t bytes[WIRE_MAX_PLAINTEXT_BYTES], const uint8_t *fingerprint)
{
    const recipient_entry *recipient = find_recipient(fingerprint);
    if (!recipient)
        return 0;
    size_t offset, size = queue.sizes[find_oldest(recipient, &offset)];
    memcpy(bytes, queue.bytes + offset, size);
    return size;
}

void outbox_remove(const uint8_t *fingerprint, uint32_t id)
{
    recipient_entry *recipient = find_recipient(fingerprint);
    if (recipient && id != 0 && recipient->id == id)
        remove_oldest(recipient);
}

void outbox_discard(const uint8_t *fingerprint)
{
    for (recipient_entry *recipient; (recipient = find_recipient(fingerprint));)
        remove_oldest(recipient);
}

void outbox_clear(void)
{
    secret_wipe(&queue, sizeof queue);
    memset(recipients, 0, sizeof recipients);
}
