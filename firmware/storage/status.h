// The status that the identity and the peer list share. The values of storage_state are part of the wire protocol:
//
//   STORAGE_NO_FLASH       The chip does not respond, or does not retain written data.
//   STORAGE_NO_KEY         The accelerator failed to generate or load the key.
//   STORAGE_FULL           Returned only by peers_add.
//   STORAGE_FOREIGN_DATA   The node's sectors hold another project's data, which is left unchanged.
#ifndef STORAGE_STATUS_H
#define STORAGE_STATUS_H

#include "protocol/wire.h"
#include "storage/record.h"

// Returns the result of the last storage_open or storage_reset, or STORAGE_NO_KEY before the first.
storage_state storage_get_state(void);
// Returns true if another project's data has prevented the open identity from writing a copy of its key or of a record.
bool storage_has_foreign_data(void);

// The rest is private to storage/.
void storage_set_state(storage_state state);
void storage_set_foreign_data(bool is_present);
// Calls record_check_ownership, and records foreign data for storage_has_foreign_data.
record_state storage_check_ownership(record_kind kind);
// Returns the storage_state that reports `error`, which is not RECORD_OK.
storage_state storage_convert_error(record_state error);

#endif
