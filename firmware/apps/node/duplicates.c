#include "apps/node/duplicates.h"

#include "hal/memory.h"
#include "storage/peers.h"

// `sender` is the first word of a fingerprint. Two peers that share it only evict each other's entry.
typedef struct {
    uint32_t sender, id;
} last_message;

// The most recent sender is first, so a new one evicts the least recent.
static last_message last_messages[MAX_PEERS] MEMORY_AUXILIARY;

bool duplicates_check_and_record(const uint8_t *fingerprint, uint32_t id)
{
    last_message current = {*(const memory_word *)fingerprint, id};
    size_t index = 0;
    while (index < MAX_PEERS - 1 && last_messages[index].sender != current.sender)
        index++;
    bool is_duplicate = last_messages[index].sender == current.sender && last_messages[index].id == id;
    for (; index > 0; index--)
        last_messages[index] = last_messages[index - 1];
    last_messages[0] = current;
    return is_duplicate;
}
