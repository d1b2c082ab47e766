#include "storage/storage.h"

#include "crypto/secret.h"
#include "storage/identity_key.h"
#include "storage/peers.h"
#include "storage/record.h"

#define NAME_WORDS 4

typedef union {
    char text[4 * NAME_WORDS];
    uint32_t words[NAME_WORDS];
} name_field;

// The body of the identity's record. An empty body marks a first boot or an erase that is in progress.
typedef struct {
    name_field curve, partition;
    identity_key key;
} identity_body;

static const name_field build_curve = {ECC_CURVE_NAME}, build_partition = {ECC_PARTITION_NAME};

static name_field stored_curve, stored_partition;
static unsigned repair_count;

// The flash controller allows the key to be replaced from a read of the empty identity record's length until the next
// write to that sector.
static bool allow_key_replacement(void)
{
    uint32_t length_word;
    return flash_read(&length_word, SECURE_FLASH_IDENTITY_SECTOR, SECURE_FLASH_RECORD_LENGTH_INDEX);
}

// Erases every block that holds data, except those of the records, which record_write erases.
static bool erase_other_blocks(void)
{
    for (unsigned sector = 0; sector < SECURE_FLASH_USED_SECTOR_COUNT; sector++) {
        bool has_record = (sector & ~1u) == SECURE_FLASH_IDENTITY_SECTOR || (sector & ~1u) == SECURE_FLASH_PEERS_SECTOR;
        for (unsigned index = has_record ? SECURE_FLASH_BLOCK_WORDS : 0; index < SECURE_FLASH_SECTOR_WORDS;
             index += SECURE_FLASH_BLOCK_WORDS) {
            if (flash_check_blank(sector, index) == FLASH_BLANK)
                break;
            if (!allow_key_replacement() || !flash_erase(sector, index))
                return false;
        }
    }
    return true;
}

// The first write invalidates the old identity, and the last commits the new one. A boot between them restarts here.
static storage_state create_identity(identity_body *identity, bool is_flash_blank)
{
    *identity = (identity_body){.curve = build_curve, .partition = build_partition};
    peers_clear();
    if (!record_write(RECORD_IDENTITY, RECORD_IDENTITY_VERSION, identity, 0) ||
        !(is_flash_blank || erase_other_blocks()) || !peers_write_record() || !allow_key_replacement())
        return STORAGE_NO_FLASH;
    storage_state state = identity_key_create(&identity->key);
    if (state != STORAGE_OK)
        return state;
    bool is_written = record_write(RECORD_IDENTITY, RECORD_IDENTITY_VERSION, identity, sizeof *identity);
    return is_written ? STORAGE_OK : STORAGE_NO_FLASH;
}

static storage_state erase_and_create(identity_body *identity)
{
    return create_identity(identity, false);
}

// Continues a first boot or an erase whose empty identity record has `version`.
static storage_state resume_creation(identity_body *identity, unsigned version)
{
    record_state state =
        version == RECORD_FIRST_VERSION ? record_check_blank(SECURE_FLASH_KEY_SECTOR + 1, 0) : RECORD_OK;
    return state == RECORD_OK ? erase_and_create(identity) : storage_convert_error(state);
}

// Restores each redundant copy that needs it, and migrates a version 1 identity. A repair that fails leaves an intact
// copy, so the node can still run.
static void repair_copies(const identity_body *identity, const record_info *identity_info,
                          const record_info *peers_info, int corrupt_key_copy)
{
    unsigned version = identity_info->version;
#if ECC_DEDICATED
    bool key_needs_repair = corrupt_key_copy != IDENTITY_KEY_NO_COPY;
    record_state key_state =
        key_needs_repair ? identity_key_repair(&identity->key, corrupt_key_copy, identity_info) : RECORD_OK;
    storage_set_foreign_data(key_state == RECORD_FOREIGN);
    repair_count = key_needs_repair && key_state == RECORD_OK && version != RECORD_FIRST_VERSION;
    if (key_state == RECORD_OK)
        version = RECORD_IDENTITY_VERSION;
#else
    (void)corrupt_key_copy;
#endif
    if ((identity_info->needs_repair || version != identity_info->version) &&
        storage_check_ownership(RECORD_IDENTITY) == RECORD_OK) {
        repair_count += identity_info->needs_repair;
        record_write(RECORD_IDENTITY, version, identity, sizeof *identity);
    }
    if (peers_info->needs_repair && storage_check_ownership(RECORD_PEERS) == RECORD_OK) {
        repair_count++;
        peers_write_record();
    }
}

static storage_state load_identity(identity_body *identity)
{
    record_info identity_info, peers_info;
    record_state state = record_read(identity, sizeof *identity, &identity_info, RECORD_IDENTITY);
    record_state peers_state = peers_read_record(&peers_info);
    // The peers' record is written after the first identity record, so if it exists, an absent identity has been lost.
    if ((state == RECORD_ABSENT || state == RECORD_CORRUPT) && peers_state == RECORD_ABSENT) {
        record_state claim_state = record_claim_flash();
        if (claim_state == RECORD_OK)
            return create_identity(identity, true);
        if (state == RECORD_ABSENT || claim_state == RECORD_NO_FLASH)
            state = claim_state;
    }
    if (state != RECORD_OK)
        return storage_convert_error(state);
    if (identity_info.size == 0)
        return resume_creation(identity, identity_info.version);
    if (identity_info.size < offsetof(identity_body, key))
        return STORAGE_DAMAGED;
    if (!secret_is_equal(identity->curve.words, build_curve.words, NAME_WORDS))
        return STORAGE_OTHER_CURVE;
    if (!secret_is_equal(identity->partition.words, build_partition.words, NAME_WORDS))
        return STORAGE_OTHER_PARTITION;
    if (peers_state != RECORD_OK)
        return storage_convert_error(peers_state);
    if (identity_info.size != sizeof *identity || !peers_parse_record(peers_info.size))
        return STORAGE_DAMAGED;

    int corrupt_copy;
    storage_state key_state = identity_key_load(&identity->key, &corrupt_copy);
    if (key_state == STORAGE_OK)
        repair_copies(identity, &identity_info, &peers_info, corrupt_copy);
    return key_state;
}

static void copy_printable(name_field *destination, const name_field *stored)
{
    *destination = (name_field){0};
    for (size_t i = 0; i < sizeof destination->text - 1 && stored->text[i] != '\0'; i++)
        destination->text[i] = stored->text[i] >= ' ' && stored->text[i] <= '~' ? stored->text[i] : '?';
}

static storage_state open_identity(storage_state (*obtain)(identity_body *), uint32_t public_key[ECC_PUBLIC_KEY_WORDS])
{
    identity_body identity = {0};
    repair_count = 0;
    storage_set_foreign_data(false);
    storage_state state = obtain(&identity);
    storage_set_state(state);
    copy_printable(&stored_curve, &identity.curve);
    copy_printable(&stored_partition, &identity.partition);
    if (state != STORAGE_OK) {
        peers_clear();
        memset(identity.key.public_key, 0, sizeof identity.key.public_key);
        ecc_wipe(SECURE_FLASH_IDENTITY_SLOT);
    }
    flash_lock_identity();
    memcpy(public_key, identity.key.public_key, sizeof identity.key.public_key);
    secret_wipe(&identity, sizeof identity);
    return state;
}

storage_state storage_open(uint32_t public_key[ECC_PUBLIC_KEY_WORDS])
{
    return open_identity(load_identity, public_key);
}

storage_state storage_reset(uint32_t public_key[ECC_PUBLIC_KEY_WORDS])
{
    return open_identity(erase_and_create, public_key);
}

void storage_reload_key(void)
{
    // In the other partitions the slot is in RAM, and no fault of the accelerator reaches it.
#if ECC_DEDICATED
    if (storage_get_state() == STORAGE_OK)
        flash_load_key(0);
#endif
}

const char *storage_get_curve(void)
{
    return stored_curve.text;
}

const char *storage_get_partition(void)
{
    return stored_partition.text;
}

unsigned storage_get_repair_count(void)
{
    return repair_count;
}
