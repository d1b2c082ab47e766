#include "storage/record.h"

#include "crypto/secret.h"
#include "protocol/crc32.h"

#define HEADER_WORDS 2

// Every version keeps this layout, so that an older reader can distinguish a newer record from a corrupt one.
typedef union {
    struct {
        uint32_t magic;
        uint16_t version, body_words;
        // The checksum follows the body.
        uint32_t body[RECORD_BODY_WORDS + 1];
    };
    uint32_t words[SECURE_FLASH_RECORD_WORDS];
} record_copy;

// "ECID" and "ECPR".
static const uint32_t magics[] = {[RECORD_IDENTITY] = 0x44494345, [RECORD_PEERS] = 0x52504345};
static const uint8_t latest_versions[] = {
    [RECORD_IDENTITY] = RECORD_IDENTITY_VERSION,
    [RECORD_PEERS] = RECORD_PEERS_VERSION,
};

_Static_assert(offsetof(record_copy, body_words) == 4 * SECURE_FLASH_RECORD_LENGTH_INDEX + 2,
               "the flash controller reads the length");
_Static_assert(SECURE_FLASH_IDENTITY_SECTOR % 2 == 0 && SECURE_FLASH_PEERS_SECTOR % 2 == 0,
               "the other copy is in `sector ^ 1`");

static unsigned get_first_sector(record_kind kind)
{
    return kind == RECORD_IDENTITY ? SECURE_FLASH_IDENTITY_SECTOR : SECURE_FLASH_PEERS_SECTOR;
}

static size_t get_word_count(const record_copy *copy)
{
    return HEADER_WORDS + copy->body_words + 1;
}

static uint32_t compute_checksum(const record_copy *copy)
{
    return crc32_constant_time((const uint8_t *)copy->words, 4 * (get_word_count(copy) - 1));
}

static bool read_words(record_copy *copy, unsigned sector, size_t index, size_t end_index)
{
    while (index < end_index && flash_read(&copy->words[index], sector, index))
        index++;
    return index == end_index;
}

static record_state read_copy(record_copy *copy, record_kind kind, unsigned sector)
{
    if (!read_words(copy, sector, 0, HEADER_WORDS))
        return RECORD_NO_FLASH;
    if (copy->magic != magics[kind])
        return RECORD_ABSENT;
    if (copy->version == 0 || copy->body_words > RECORD_BODY_WORDS)
        return RECORD_CORRUPT;
    if (!read_words(copy, sector, HEADER_WORDS, get_word_count(copy)))
        return RECORD_NO_FLASH;
    if (secret_declassify(copy->body[copy->body_words] != compute_checksum(copy)))
        return RECORD_CORRUPT;
    return copy->version > latest_versions[kind] ? RECORD_NEWER : RECORD_OK;
}

static bool is_intact(record_state state)
{
    return state == RECORD_OK || state == RECORD_NEWER;
}

static bool matches_sector(unsigned sector, const record_copy *copy)
{
    uint32_t difference = 0;
    for (size_t i = 0; i < get_word_count(copy); i++) {
        uint32_t word;
        if (!flash_read(&word, sector, i))
            return false;
        difference |= word ^ copy->words[i];
    }
    return secret_declassify(difference == 0);
}

static void build_copy(record_copy *copy, record_kind kind, unsigned version, const void *body, size_t size)
{
    copy->magic = magics[kind];
    copy->version = version;
    copy->body_words = size / 4;
    memcpy(copy->body, body, size);
    copy->body[copy->body_words] = compute_checksum(copy);
}

static bool program_copy(unsigned sector, const record_copy *copy)
{
    for (size_t i = 0; i < get_word_count(copy); i++)
        if (!flash_program(sector, i, copy->words[i]))
            return false;
    return matches_sector(sector, copy);
}

// A sector that reads as blank may be partly erased, so it is always erased first.
static bool write_copy(unsigned sector, const record_copy *copy)
{
    return flash_erase(sector, 0) && program_copy(sector, copy);
}

// A flag's value is the parity of its word. So clearing one more bit toggles it, atomically and without an erase.
bool record_get_flag(unsigned sector, record_flag flag)
{
    uint32_t word;
    return flash_read(&word, sector, flag) && __builtin_parity(word);
}

bool record_set_flag(unsigned sector, record_flag flag, bool is_set)
{
    uint32_t word;
    return flash_read(&word, sector, flag) &&
           (__builtin_parity(word) == is_set || flash_program(sector, flag, word & (word - 1)));
}

// The first copy is authoritative if it is intact, and otherwise the second.
record_state record_read(void *body, size_t capacity, record_info *info, record_kind kind)
{
    record_copy copy;
    info->sector = get_first_sector(kind);
    record_state state = read_copy(&copy, kind, info->sector);
    info->needs_repair = !is_intact(state) || !matches_sector(info->sector + 1, &copy);
    if (state == RECORD_ABSENT || state == RECORD_CORRUPT) {
        record_state second_state = read_copy(&copy, kind, ++info->sector);
        if (second_state != RECORD_ABSENT)
            state = second_state;
    }
    info->size = state == RECORD_OK ? 4 * copy.body_words : 0;
    info->version = state == RECORD_OK ? copy.version : 0;
    memcpy(body, copy.body, info->size < capacity ? info->size : capacity);
    // In the partitions where the CPU holds the keys, the identity's record contains the private key.
    secret_wipe(&copy, sizeof copy);
    return state;
}

// The authoritative copy is replaced last, once the standby copy is intact.
bool record_write(record_kind kind, unsigned version, const void *body, size_t size)
{
    record_copy copy;
    unsigned first = get_first_sector(kind);
    record_state state = read_copy(&copy, kind, first);
    unsigned standby_sector = is_intact(state) ? first + 1 : first;
    bool has_intact_copy = is_intact(state) || is_intact(read_copy(&copy, kind, first + 1));

    build_copy(&copy, kind, version, body, size);
    bool is_written =
        state != RECORD_NO_FLASH &&
        (!has_intact_copy || record_set_flag(standby_sector ^ 1, RECORD_REWRITING_COPY, true)) &&
        write_copy(standby_sector, &copy) && record_set_flag(standby_sector, RECORD_REWRITING_COPY, true) &&
        write_copy(standby_sector ^ 1, &copy) && record_set_flag(standby_sector, RECORD_REWRITING_COPY, false);
    secret_wipe(&copy, sizeof copy);
    return is_written;
}

record_state record_check_blank(unsigned sector, unsigned index)
{
    flash_check_result result = flash_check_blank(sector, index);
    return result == FLASH_BLANK ? RECORD_OK : result == FLASH_NOT_BLANK ? RECORD_FOREIGN : RECORD_NO_FLASH;
}

// Returns true if `word` is blank, is `expected`, or is a torn write of `expected`.
static bool is_partly_programmed(uint32_t word, uint32_t expected)
{
    return (word & expected) == expected;
}

static record_state check_sector_ownership(record_kind kind, unsigned sector)
{
    if (record_get_flag(sector ^ 1, RECORD_REWRITING_COPY))
        return RECORD_OK;
    uint32_t magic, second_word;
    if (!flash_read(&magic, sector, 0) || !flash_read(&second_word, sector, 1))
        return RECORD_NO_FLASH;
    if (is_partly_programmed(magic, magics[kind]) && second_word == FLASH_BLANK_WORD)
        return record_check_blank(sector, HEADER_WORDS);
    // Half of the magic word identifies a copy whose other half is corrupt.
    uint32_t difference = magic ^ magics[kind];
    if ((uint16_t)difference != 0 && difference >> 16 != 0)
        return RECORD_FOREIGN;
    return record_check_blank(sector, RECORD_FLAGS_END);
}

record_state record_check_ownership(record_kind kind)
{
    record_state state = check_sector_ownership(kind, get_first_sector(kind));
    return state != RECORD_OK ? state : check_sector_ownership(kind, get_first_sector(kind) + 1);
}

// It does not erase, because a torn erase can leave any data, which the next boot would treat as another project's.
record_state record_claim_flash(void)
{
    record_copy copy;
    build_copy(&copy, RECORD_IDENTITY, RECORD_FIRST_VERSION, "", 0);
    // Words are programmed in order, so only blank words follow a torn one.
    size_t index = 0;
    for (bool is_complete = true; is_complete && index < get_word_count(&copy); index++) {
        uint32_t word;
        if (!flash_read(&word, SECURE_FLASH_IDENTITY_SECTOR, index))
            return RECORD_NO_FLASH;
        if (!is_partly_programmed(word, copy.words[index]))
            return RECORD_FOREIGN;
        is_complete = word == copy.words[index];
    }
    for (unsigned sector = 0; sector < SECURE_FLASH_USED_SECTOR_COUNT; sector++) {
        record_state state = record_check_blank(sector, sector == SECURE_FLASH_IDENTITY_SECTOR ? index : 0);
        if (state != RECORD_OK)
            return state;
    }
    return program_copy(SECURE_FLASH_IDENTITY_SECTOR, &copy) ? RECORD_OK : RECORD_NO_FLASH;
}
