// The controller and the key slots in software, for the partitions in which the CPU holds the keys. It implements
// command.h from the table of command specs, and reports the same errors as the `dedicated` hardware.
#include "driver/command.h"
#include "driver/partitions/job.h"

#define NO_PROGRAM UINT8_MAX

enum { SLOT_KEEP = 1, SLOT_WIPE, SLOT_GENERATE, SLOT_LOAD };

// Indexed by opcode. An opcode that the curve does not support has a `slot_action` of zero.
static const struct command_spec {
    uint8_t program, slot_action;
    bool needs_key, needs_drbg;
} command_specs[] = ECC_COMMAND_SPECS;

static struct slot {
    element key;
    bool is_valid;
} slots[ECC_KEY_SLOTS];

// The state of the current command. All zero after command_acknowledge.
static struct {
    ecc_errors errors;
    bool is_job_running;
    // The slot that GENERATE or LOAD is filling, or NULL.
    struct slot *new_slot;
    size_t key_word_count;
} command;

struct job job;
uint32_t *const command_peer = job.peer, *const command_result = job.result;

// RANDOM reads zero only while the DRBG is unhealthy, and a fault lasts until reset. So one check covers all words.
static ecc_errors read_random_element(element words)
{
    for (size_t i = 0; i < WORDS; i++)
        words[i] = REGISTER(RANDOM);
    return ecc_noise_health();
}

// Makes `slot` valid. Unless the curve clamps keys, a key outside [1, order - 1] is wiped in constant time instead.
static ecc_errors validate_slot(struct slot *slot)
{
#if ECC_KEY_IS_CLAMPED
    slot->is_valid = true;
#else
    static const element order = ECC_ORDER;
    uint32_t borrow = 0;
    for (size_t i = 0; i < WORDS; i++)
        borrow = ((uint64_t)slot->key[i] - order[i] - borrow) >> 63;
    uint32_t valid_mask = make_mask(borrow & !words_is_zero(slot->key));
    for (size_t i = 0; i < WORDS; i++)
        slot->key[i] &= valid_mask;
    slot->is_valid = secret_declassify(valid_mask & 1);
#endif
    return slot->is_valid ? 0 : ECC_ERRORS_BAD_KEY;
}

static ecc_errors generate_key(struct slot *slot)
{
    ecc_errors errors = read_random_element(slot->key);
#if !ECC_KEY_IS_CLAMPED
    slot->key[WORDS - 1] &= UINT32_MAX >> (32 - ECC_GENERATED_TOP_BITS);
#endif
    return errors | validate_slot(slot);
}

// Starts `program` with the private key `key` and a new mask. A program that uses no key has a `key` of NULL.
static ecc_errors start_program(unsigned program, const element key)
{
    ecc_errors errors = key ? read_random_element(job.mask) : 0;
    if (!errors)
        errors = secret_declassify(job_start(program, key));
    command.is_job_running = !errors;
    return errors;
}

static ecc_errors execute_command(const struct command_spec *spec, struct slot *slot)
{
    ecc_errors errors = spec->needs_drbg ? ecc_noise_health() : 0;
    if (spec->needs_key && !slot->is_valid)
        errors |= ECC_ERRORS_EMPTY_SLOT;
    if (errors)
        return errors;

    bool generates_key = spec->slot_action == SLOT_GENERATE;
    if (spec->slot_action != SLOT_KEEP)
        secret_wipe(slot, sizeof *slot);
    if (generates_key || spec->slot_action == SLOT_LOAD)
        command.new_slot = slot;
    if (generates_key)
        errors = generate_key(slot);
    if (errors || spec->program == NO_PROGRAM)
        return errors;
    return start_program(spec->program, spec->needs_key || generates_key ? slot->key : NULL);
}

void command_start(uint32_t operation, uint8_t slot)
{
    REGISTER(CYCLES) = 0;
    memset(&command, 0, sizeof command);
    size_t spec_count = sizeof command_specs / sizeof *command_specs;
    if (operation < spec_count && command_specs[operation].slot_action && slot < ECC_KEY_SLOTS)
        command.errors = execute_command(&command_specs[operation], &slots[slot]);
    else
        command.errors = ECC_ERRORS_BAD_COMMAND;
}

ecc_errors command_finish(void)
{
    if (command.is_job_running)
        command.errors = secret_declassify(job_finish());
    command.is_job_running = false;
    if (command.errors) {
        secret_wipe(job.result, sizeof job.result);
        if (command.new_slot)
            secret_wipe(command.new_slot, sizeof *command.new_slot);
    }
    return command.errors;
}

ecc_errors command_diagnose_failure(void)
{
    return command.errors;
}

// Like the hardware, this keeps the peer's public key, which an exchange reads after DECOMPRESS.
ecc_errors command_acknowledge(ecc_errors errors)
{
    secret_wipe(job.result, sizeof job.result);
    secret_wipe(job.mask, sizeof job.mask);
    secret_wipe(job.check_operand, sizeof job.check_operand);
    memset(&command, 0, sizeof command);
    return errors;
}

void command_write_key_word(uint32_t word)
{
    command.new_slot->key[command.key_word_count++] = word;
    if (command.key_word_count == WORDS)
        command.errors = validate_slot(command.new_slot);
}

ecc_errors command_get_key_errors(void)
{
    return command.errors & ECC_ERRORS_BAD_KEY;
}

void ecc_export(uint32_t private_key[ECC_ELEMENT_WORDS], uint8_t slot)
{
    read_integer(private_key, slots[slot].key);
}
