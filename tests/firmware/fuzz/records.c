// Fuzzes storage/ with arbitrary flash images and a chip that may fail, against a reference model of docs/storage.md.
#include "hardware.h"
#include "protocol/crc32.h"
#include "storage/peers.h"
#include "storage/record.h"
#include "storage/storage.h"

#define NAMES_WORDS 8

typedef struct {
    uint32_t magic;
    uint16_t version, words;
    uint32_t body[MODELLED_WORDS - 2];
} __attribute__((may_alias)) sector;

typedef struct {
    uint32_t state, count, public_key[ECC_PUBLIC_KEY_WORDS];
    uint8_t ids[MAX_PEERS][WIRE_FINGERPRINT_BYTES];
} snapshot;

static sector *const sectors = (sector *)flash.sectors;

static uint32_t compute_checksum(const sector *copy)
{
    return crc32((const uint8_t *)copy, 8 + 4 * copy->words);
}

// Returns the authoritative copy of the record, or NULL.
static const sector *find_record(const sector *image, record_kind kind)
{
    for (const sector *copy = image + 2 * kind; copy != image + 2 * kind + 2; copy++)
        if (memcmp(&copy->magic, kind == RECORD_IDENTITY ? "ECID" : "ECPR", 4) == 0 && copy->version > 0 &&
            copy->words <= RECORD_BODY_WORDS && copy->body[copy->words] == compute_checksum(copy))
            return copy;
    return NULL;
}

// Returns true if `image` is blank but for part of a first boot's first record.
static bool is_unclaimed(const sector *image)
{
    uint32_t words[SECTOR_COUNT * MODELLED_WORDS], expected[3] = {[1] = RECORD_FIRST_VERSION};
    memcpy(words, image, sizeof words);
    memcpy(expected, "ECID", 4);
    expected[2] = crc32((const uint8_t *)expected, 8);
    size_t index = 0;
    while (index < 2 && words[index] == expected[index])
        index++;
    if ((words[index] & expected[index]) != expected[index])
        return false;
    while (++index < SECTOR_COUNT * MODELLED_WORDS)
        if (words[index] != BLANK)
            return false;
    return true;
}

static void mutate_image(void)
{
    sector *copy = sectors + choose_below(SECTOR_COUNT);
    size_t offset = choose_below(sizeof *copy);
    switch (choose_below(6)) {
    case 0:
        memset(copy, 0xff, sizeof *copy);
        return;
    case 1:
        *copy = sectors[choose_below(SECTOR_COUNT)];
        return;
    case 2:
        copy->version = choose_below(4);
        break;
    case 3:
        copy->words = choose_below(256);
        break;
    default:
        choose_bytes((uint8_t *)copy + offset,
                     1 + choose_below(sizeof *copy - offset < 32 ? sizeof *copy - offset : 32));
    }
    if (!choose_rare() && copy->words <= RECORD_BODY_WORDS)
        copy->body[copy->words] = compute_checksum(copy);
}

static void record_peers(snapshot *actual)
{
    actual->count = peers_get_count();
    assert(actual->count <= MAX_PEERS);
    memset(actual->ids, 0, sizeof actual->ids);
    for (size_t i = 0; i < actual->count; i++)
        memcpy(actual->ids[i], peers_get_fingerprint(i), WIRE_FINGERPRINT_BYTES);
}

static void check_printable(const char *text)
{
    assert(strlen(text) < 16);
    for (; *text; text++)
        assert(*text >= ' ' && *text <= '~');
}

static snapshot boot_and_check(void)
{
    sector before[SECTOR_COUNT];
    memcpy(before, sectors, sizeof before);
    const sector *identity = find_record(before, RECORD_IDENTITY), *peers = find_record(before, RECORD_PEERS);
    bool is_new_node =
        identity ? identity->version <= RECORD_IDENTITY_VERSION && identity->words == 0 : is_unclaimed(before);
    unsigned old_write_count = flash.write_count;
    snapshot actual = {0};
    actual.state = storage_open(actual.public_key);
    record_peers(&actual);
    check_printable(storage_get_curve());
    check_printable(storage_get_partition());

    uint32_t public_key[ECC_PUBLIC_KEY_WORDS] = {0};
    ecc_errors errors = ecc_public_key(public_key, SECURE_FLASH_IDENTITY_SLOT);
    if (actual.state != STORAGE_OK) {
        assert(errors == ECC_ERRORS_EMPTY_SLOT && actual.count == 0);
        assert(is_new_node ? flash.has_failed : flash.write_count == old_write_count);
        return actual;
    }
    assert(!errors && memcmp(public_key, actual.public_key, sizeof public_key) == 0);
    if (is_new_node) {
        assert(peers_has_never_paired());
        return actual;
    }
    assert(identity && identity->version <= RECORD_IDENTITY_VERSION);
    assert(peers && peers->version == RECORD_PEERS_VERSION);
    assert(identity->words == NAMES_WORDS + ECC_PUBLIC_KEY_WORDS + ECC_ELEMENT_WORDS);
    assert(memcmp(identity->body + NAMES_WORDS, public_key, sizeof public_key) == 0);
    assert(strcmp(storage_get_curve(), ECC_CURVE_NAME) == 0);
    assert(strcmp(storage_get_partition(), ECC_PARTITION_NAME) == 0);
    assert(peers->words == 5 ? peers_is_tombstone((const uint8_t *)peers->body)
                             : 4 * peers->words == actual.count * WIRE_FINGERPRINT_BYTES);
    assert(memcmp(peers->body, actual.ids, actual.count * WIRE_FINGERPRINT_BYTES) == 0);
    return actual;
}

static bool is_same_snapshot(const snapshot *a, const snapshot *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static snapshot boot_with_working_chip(void)
{
    flash.operations_until_failure = 0, flash.has_failed = false;
    snapshot actual = boot_and_check();
    unsigned old_write_count = flash.write_count;
    snapshot second_boot = boot_and_check();
    assert(is_same_snapshot(&actual, &second_boot) && flash.write_count == old_write_count);
    assert(storage_get_repair_count() == 0);
    return actual;
}

// A failed change must leave the old state or the new one, and a successful change the new one.
static void change_peers(const snapshot *old)
{
    uint8_t id[WIRE_FINGERPRINT_BYTES] = {choose_below(32)};
    if (choose_below(2))
        memcpy(id, old->ids[choose_below(MAX_PEERS)], sizeof id);
    size_t offset = 0;
    while (offset < old->count && memcmp(old->ids[offset], id, sizeof id) != 0)
        offset++;
    bool is_add = choose_below(2);
    snapshot expected = *old;
    if (old->state == STORAGE_OK && is_add && offset == old->count && offset < MAX_PEERS)
        memcpy(expected.ids[expected.count++], id, sizeof id);
    if (!is_add && offset < old->count) {
        memmove(expected.ids + offset, expected.ids + offset + 1, (--expected.count - offset) * sizeof id);
        memset(expected.ids[expected.count], 0, sizeof id);
    }
    storage_state state = is_add ? peers_add(id) : peers_remove(id);
    snapshot actual = boot_with_working_chip();
    assert(is_same_snapshot(&actual, &expected) ||
           ((state == STORAGE_NO_FLASH || state == STORAGE_FOREIGN_DATA) && is_same_snapshot(&actual, old)));
}

static void reset_storage(const snapshot *old)
{
    uint32_t public_key[ECC_PUBLIC_KEY_WORDS];
    bool succeeded = storage_reset(public_key) == STORAGE_OK;
    assert(succeeded || flash.has_failed);
    snapshot actual = boot_with_working_chip();
    bool is_renewed = actual.state == STORAGE_OK && peers_has_never_paired() &&
                   memcmp(actual.public_key, old->public_key, sizeof public_key);
    assert(is_renewed || (!succeeded && (old->state != STORAGE_OK || is_same_snapshot(&actual, old))));
}

void fuzz_one_input(void)
{
    boot_and_check();
    while (has_input_left()) {
        for (unsigned mutation_count = choose_below(5); mutation_count > 0; mutation_count--)
            mutate_image();
        if (choose_rare()) {
            flash.operations_until_failure = choose_below(512);
            boot_and_check();
        }
        snapshot old = boot_with_working_chip();
        flash.operations_until_failure = choose_below(2) ? choose_below(512) : 0;
        if (choose_rare())
            reset_storage(&old);
        else
            change_peers(&old);
    }
}
