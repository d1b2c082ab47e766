#include "storage/identity_key.h"

#include "crypto/secret.h"

static bool load_copy(const identity_key *key, unsigned copy)
{
#if ECC_DEDICATED
    (void)key;
    return flash_load_key(copy);
#else
    (void)copy;
    return !ecc_load(SECURE_FLASH_IDENTITY_SLOT, key->private_key);
#endif
}

// A fault in the load, or an undetected one in the computation, looks like a corrupt copy. So the result is
// STORAGE_DAMAGED only if every attempt fails and none reports an accelerator error.
static storage_state load_and_verify_copy(const identity_key *key, unsigned copy)
{
    storage_state state = STORAGE_DAMAGED;
    for (unsigned attempt = 0; attempt < ECC_MAX_ATTEMPTS; attempt++) {
        if (!load_copy(key, copy))
            continue;
        uint32_t public_key[ECC_PUBLIC_KEY_WORDS] = {0};
        ecc_errors errors = ECC_RETRY(ecc_public_key(public_key, SECURE_FLASH_IDENTITY_SLOT));
        if (!errors && secret_is_equal(public_key, key->public_key, ECC_PUBLIC_KEY_WORDS))
            return STORAGE_OK;
        // A key that is out of range leaves the slot empty.
        if (errors & ~ECC_ERRORS_EMPTY_SLOT)
            state = STORAGE_NO_KEY;
    }
    return ecc_noise_health() ? STORAGE_NO_KEY : state;
}

static bool generate_key(identity_key *key)
{
#if ECC_DEDICATED
    return flash_generate_key() && !ecc_public_key(key->public_key, SECURE_FLASH_IDENTITY_SLOT) && flash_copy_key();
#else
    if (ecc_generate(key->public_key, SECURE_FLASH_IDENTITY_SLOT))
        return false;
    ecc_export(key->private_key, SECURE_FLASH_IDENTITY_SLOT);
    return true;
#endif
}

storage_state identity_key_create(identity_key *key)
{
    // The second computation starts from the second copy, and so checks that too.
    for (unsigned attempt = 0; attempt < ECC_MAX_ATTEMPTS; attempt++)
        if (generate_key(key) && load_and_verify_copy(key, 1) == STORAGE_OK)
            return STORAGE_OK;
    // The key manager reports a flash failure and an accelerator failure alike, so a read distinguishes them.
    uint32_t word;
    return flash_read(&word, SECURE_FLASH_IDENTITY_SECTOR, 0) ? STORAGE_NO_KEY : STORAGE_NO_FLASH;
}

storage_state identity_key_load(const identity_key *key, int *corrupt_copy)
{
    *corrupt_copy = IDENTITY_KEY_NO_COPY;
    if (!ECC_DEDICATED)
        return load_and_verify_copy(key, 0);
    storage_state second_state = load_and_verify_copy(key, 1), first_state = load_and_verify_copy(key, 0);
    if (first_state == STORAGE_OK) {
        if (second_state != STORAGE_OK)
            *corrupt_copy = 1;
        return STORAGE_OK;
    }
    if (second_state != STORAGE_OK)
        return first_state == STORAGE_DAMAGED ? second_state : first_state;
    *corrupt_copy = 0;
    return load_and_verify_copy(key, 1);
}

#if ECC_DEDICATED
record_state identity_key_repair(const identity_key *key, unsigned corrupt_copy, const record_info *identity_record)
{
    unsigned flag_sector = identity_record->sector;
    if (!record_get_flag(flag_sector, RECORD_REWRITING_KEY)) {
        // A version 1 node has never written its second sector.
        bool was_written = corrupt_copy == 0 || identity_record->version != RECORD_FIRST_VERSION;
        record_state state =
            record_check_blank(SECURE_FLASH_KEY_SECTOR + corrupt_copy, was_written ? ECC_ELEMENT_WORDS : 0);
        if (state != RECORD_OK)
            return state;
    }
    if (!record_set_flag(flag_sector, RECORD_REWRITING_KEY, true))
        return RECORD_NO_FLASH;
    bool is_repaired = flash_copy_key() && load_and_verify_copy(key, corrupt_copy) == STORAGE_OK;
    if (!is_repaired)
        load_and_verify_copy(key, corrupt_copy ^ 1);
    return is_repaired && record_set_flag(flag_sector, RECORD_REWRITING_KEY, false) ? RECORD_OK : RECORD_NO_FLASH;
}
#endif
