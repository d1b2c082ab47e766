// Opens and resets the node's flash records: its identity and its paired peers. A power loss leaves either the old
// state or the new one.
#ifndef STORAGE_STORAGE_H
#define STORAGE_STORAGE_H

#include "driver/ecc.h"
#include "storage/status.h"

// Loads the identity into its key slot, writes its `public_key`, and reads the peers. A new node creates its identity
// first. Unless the result is STORAGE_OK there is no identity and no peer, and existing records are unchanged. The
// hardware's identity lock is set in every case.
__attribute__((cold))
storage_state storage_open(uint32_t public_key[ECC_PUBLIC_KEY_WORDS]);
// Erases the identity and the peers, whatever their state, and then opens a new identity. The erase gesture must have
// unlocked the identity.
__attribute__((cold))
storage_state storage_reset(uint32_t public_key[ECC_PUBLIC_KEY_WORDS]);
// Restores the identity's key slot from flash, for when a fault may have corrupted the slot.
void storage_reload_key(void);

// Return the curve and the partition of the stored identity, as short printable strings. Both are empty if its record
// could not be read.
const char *storage_get_curve(void);
const char *storage_get_partition(void);
// Returns the number of records and keys of which storage_open restored a corrupt or incomplete copy.
unsigned storage_get_repair_count(void);

#endif
