// Creates, loads, verifies and repairs the identity's key pair. A `dedicated` design keeps two copies of the private
// key in sectors that only the key manager can read. The others keep it in the identity's record, which has two copies
// itself.
#ifndef STORAGE_IDENTITY_KEY_H
#define STORAGE_IDENTITY_KEY_H

#include "driver/ecc.h"
#include "storage/record.h"
#include "storage/status.h"

#define IDENTITY_KEY_NO_COPY (-1)

// The part of the identity's record that follows the names.
typedef struct {
    // It also serves as the private key's checksum, and reveals nothing more about it.
    uint32_t public_key[ECC_PUBLIC_KEY_WORDS];
#if !ECC_DEDICATED
    uint32_t private_key[ECC_ELEMENT_WORDS];
#endif
} identity_key;

// Generates a key pair in the identity's key slot and in `key`. Two separate computations must agree on the public key.
__attribute__((cold))
storage_state identity_key_create(identity_key *key);
// Loads a copy of the private key that matches the public key in `key`. Sets `*corrupt_copy` to the index of a copy
// that does not, or to IDENTITY_KEY_NO_COPY.
__attribute__((cold))
storage_state identity_key_load(const identity_key *key, int *corrupt_copy);

#if ECC_DEDICATED
// Replaces `corrupt_copy` with the other, which is loaded. Returns RECORD_OK, RECORD_FOREIGN or RECORD_NO_FLASH.
__attribute__((cold))
record_state identity_key_repair(const identity_key *key, unsigned corrupt_copy, const record_info *identity_record);
#endif

#endif
