#include "storage/peers.h"

#include "crypto/secret.h"

#define FINGERPRINT_WORDS (WIRE_FINGERPRINT_BYTES / 4)
// The last peer to be removed stays in `fingerprints[0]` as a tombstone, and its record has an extra zero word.
#define TOMBSTONE_BYTES (WIRE_FINGERPRINT_BYTES + 4)

typedef struct {
    size_t count;
    bool has_tombstone;
    uint32_t fingerprints[MAX_PEERS][FINGERPRINT_WORDS];
} peer_list;

static peer_list peers MEMORY_AUXILIARY;

static bool write_list(const peer_list *list)
{
    size_t size = list->has_tombstone ? TOMBSTONE_BYTES : list->count * WIRE_FINGERPRINT_BYTES;
    return record_write(RECORD_PEERS, RECORD_PEERS_VERSION, list->fingerprints, size);
}

void peers_clear(void)
{
    peers = (peer_list){0};
}

record_state peers_read_record(record_info *info)
{
    return record_read(peers.fingerprints, sizeof peers.fingerprints, info, RECORD_PEERS);
}

bool peers_parse_record(size_t record_size)
{
    peers.has_tombstone = record_size == TOMBSTONE_BYTES;
    peers.count = peers.has_tombstone ? 0 : record_size / WIRE_FINGERPRINT_BYTES;
    return peers.has_tombstone || (peers.count <= MAX_PEERS && record_size % WIRE_FINGERPRINT_BYTES == 0);
}

bool peers_write_record(void)
{
    return write_list(&peers);
}

size_t peers_get_count(void)
{
    return peers.count;
}

const uint8_t *peers_get_fingerprint(size_t index)
{
    return (const uint8_t *)peers.fingerprints[index];
}

bool peers_match_fingerprints(const uint8_t *first, const uint8_t *second)
{
    return secret_is_equal((const memory_word *)first, (const memory_word *)second, FINGERPRINT_WORDS);
}

// Returns the index of `fingerprint` among the first `entry_count` entries, or `entry_count` if it is absent.
static size_t find_index(const uint8_t fingerprint[WIRE_FINGERPRINT_BYTES], size_t entry_count)
{
    _Alignas(4) uint8_t aligned_copy[WIRE_FINGERPRINT_BYTES];
    memcpy(aligned_copy, fingerprint, sizeof aligned_copy);
    size_t index = 0;
    while (index < entry_count && !peers_match_fingerprints(peers_get_fingerprint(index), aligned_copy))
        index++;
    return index;
}

bool peers_contain(const uint8_t fingerprint[WIRE_FINGERPRINT_BYTES])
{
    return find_index(fingerprint, peers.count) < peers.count;
}

bool peers_has_never_paired(void)
{
    return peers.count == 0 && !peers.has_tombstone;
}

bool peers_is_tombstone(const uint8_t fingerprint[WIRE_FINGERPRINT_BYTES])
{
    return peers.has_tombstone && find_index(fingerprint, 1) == 0;
}

static storage_state replace_list(const peer_list *list)
{
    record_state state = storage_check_ownership(RECORD_PEERS);
    if (state != RECORD_OK)
        return storage_convert_error(state);
    if (!write_list(list))
        return STORAGE_NO_FLASH;
    peers = *list;
    return STORAGE_OK;
}

storage_state peers_add(const uint8_t fingerprint[WIRE_FINGERPRINT_BYTES])
{
    if (storage_get_state() != STORAGE_OK || peers_contain(fingerprint))
        return storage_get_state();
    if (peers.count == MAX_PEERS)
        return STORAGE_FULL;
    peer_list list = peers;
    memcpy(list.fingerprints[list.count++], fingerprint, WIRE_FINGERPRINT_BYTES);
    list.has_tombstone = false;
    return replace_list(&list);
}

storage_state peers_remove(const uint8_t fingerprint[WIRE_FINGERPRINT_BYTES])
{
    size_t index = find_index(fingerprint, peers.count);
    if (index == peers.count)
        return storage_get_state();
    peer_list list = peers;
    memcpy(list.fingerprints[index], peers.fingerprints + index + 1, (--list.count - index) * WIRE_FINGERPRINT_BYTES);
    list.has_tombstone = list.count == 0;
    if (list.has_tombstone)
        list.fingerprints[1][0] = 0;
    return replace_list(&list);
}
