// The fingerprints of the paired peers, in RAM and in their flash record.
#ifndef STORAGE_PEERS_H
#define STORAGE_PEERS_H

#include "storage/status.h"

#define MAX_PEERS 16

size_t peers_get_count(void);
const uint8_t *peers_get_fingerprint(size_t index);
bool peers_contain(const uint8_t fingerprint[WIRE_FINGERPRINT_BYTES]);
// Returns true if the identity has never had a peer.
bool peers_has_never_paired(void);
// Returns true if the list is empty, and `fingerprint` was the last peer to be removed.
bool peers_is_tombstone(const uint8_t fingerprint[WIRE_FINGERPRINT_BYTES]);
// Returns true if the word-aligned fingerprints `first` and `second` are equal.
bool peers_match_fingerprints(const uint8_t *first, const uint8_t *second);

// Neither writes the flash if the list does not change. After STORAGE_NO_FLASH, the list in RAM is unchanged until the
// next boot.
storage_state peers_add(const uint8_t fingerprint[WIRE_FINGERPRINT_BYTES]);
storage_state peers_remove(const uint8_t fingerprint[WIRE_FINGERPRINT_BYTES]);

// The rest is private to storage/.
// Empties the list in RAM.
void peers_clear(void);
// Reads the record into RAM. The list is valid only once peers_parse_record has accepted `info->size`.
record_state peers_read_record(record_info *info);
bool peers_parse_record(size_t record_size);
// Writes the list in RAM to both copies of the record, and returns true on success.
bool peers_write_record(void);

#endif
