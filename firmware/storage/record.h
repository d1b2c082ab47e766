// A versioned, checksummed record in two copies, so that a power loss cannot corrupt both.
#ifndef STORAGE_RECORD_H
#define STORAGE_RECORD_H

#include <stddef.h>

#include "hal/flash.h"

// Version 2 of the identity has version 1's body, and indicates that the node owns the key's second sector.
enum { RECORD_FIRST_VERSION = 1, RECORD_IDENTITY_VERSION = 2, RECORD_PEERS_VERSION = 1 };
// A record also holds the magic word, the version with the size, and the checksum.
#define RECORD_BODY_WORDS (SECURE_FLASH_RECORD_WORDS - 3)

typedef enum { RECORD_IDENTITY, RECORD_PEERS } record_kind;

typedef enum {
    RECORD_OK,
    // Neither copy starts with the record's magic word.
    RECORD_ABSENT,
    RECORD_CORRUPT,
    RECORD_NEWER,
    RECORD_NO_FLASH,
    // A sector holds data that the node did not write.
    RECORD_FOREIGN,
} record_state;

typedef struct {
    size_t size;
    // The version and the sector of the copy that was read.
    unsigned version, sector;
    // The other copy differs.
    bool needs_repair;
} record_info;

// A flag is a word after an intact record. While it is set, the sector that it refers to is being rewritten, so any
// data in that sector is a torn erase and not another project's. Rewriting the record clears both flags.
typedef enum { RECORD_REWRITING_COPY = SECURE_FLASH_RECORD_WORDS, RECORD_REWRITING_KEY, RECORD_FLAGS_END } record_flag;

bool record_get_flag(unsigned sector, record_flag flag);
bool record_set_flag(unsigned sector, record_flag flag, bool is_set);

// Copies up to `capacity` bytes of the record's body to `body`. `info->size` is the size of the complete body.
__attribute__((cold))
record_state record_read(void *body, size_t capacity, record_info *info, record_kind kind);
// Replaces both copies, whatever they contain. `size` is a multiple of 4. Returns true if both read back correctly.
__attribute__((cold))
bool record_write(record_kind kind, unsigned version, const void *body, size_t size);

// Each of these three returns RECORD_OK, RECORD_FOREIGN or RECORD_NO_FLASH.
// Checks that `sector` is blank from word `index` on.
record_state record_check_blank(unsigned sector, unsigned index);
// Checks that record_write would erase only the node's data. One copy of the record must be intact.
__attribute__((cold))
record_state record_check_ownership(record_kind kind);
// If all the node's sectors are blank, writes the first copy of an empty version 1 identity without erasing. It also
// completes an earlier call that a power loss interrupted.
__attribute__((cold))
record_state record_claim_flash(void);

#endif
