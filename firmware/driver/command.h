// The command interface on which ecc.c is written. In the `dedicated` partition the accelerator's controller
// implements it. In the others partitions/keys.c does, with the same opcodes and error flags.
//
// A command is: write COMMAND_PEER, command_start, command_wait or command_finish, read COMMAND_RESULT or write the
// key, and command_acknowledge.
#ifndef DRIVER_COMMAND_H
#define DRIVER_COMMAND_H

#include "driver/bus.h"
#include "driver/encoding.h"

#if ECC_DEDICATED

#define COMMAND_PEER WINDOW(PEER)
// Reads zero unless a command has succeeded and has not been acknowledged.
#define COMMAND_RESULT WINDOW(RESULT)

// VexRiscv's instruction cache line.
#define CACHE_LINE_BYTES 32
// Compiles a function into one copy that spans few cache lines. Inlined among a caller's other branches, ecc_exchange
// would spend more cycles on cache misses than on its instructions.
#define COMMAND_FAST_PATH __attribute__((noipa, flatten, aligned(CACHE_LINE_BYTES)))

static void command_start(uint32_t operation, uint8_t slot)
{
    REGISTER(COMMAND) = operation << ECC_COMMAND_OPERATION_SHIFT | slot << ECC_COMMAND_SLOT_SHIFT;
}

static inline ecc_errors read_failures(void)
{
    return REGISTER(ERRORS) & ECC_ERRORS_FAILURES;
}

static ecc_errors abort_command(void)
{
    command_start(ECC_OPERATION_ABORT, 0);
    wait_for_status(ECC_STATUS_DONE);
    return ECC_ERRORS_ABORTED | read_failures();
}

// Waits for the command, without the bus access that reads its errors. If this or command_check_result returns false,
// the caller must call command_diagnose_failure.
static inline bool command_wait(void)
{
    return wait_for_status(ECC_STATUS_DONE);
}

// Waits for the command, and returns its errors. Aborts it on a timeout.
static inline ecc_errors command_finish(void)
{
    return command_wait() ? read_failures() : abort_command();
}

// Wipes the result, and returns `errors`.
static inline ecc_errors command_acknowledge(ecc_errors errors)
{
    REGISTER(ACKNOWLEDGE) = 0;
    return errors;
}

// Returns whether there is a result, and its parity matches `checksum`, the XOR of the words that were read.
static inline bool command_check_result(uint32_t checksum)
{
    return REGISTER(PARITY) == ECC_PARITY_EVEN << compute_parity(checksum);
}

// Returns the errors of a command that produced no intact result. Afterwards COMMAND_RESULT reads zero.
static ecc_errors command_diagnose_failure(void)
{
    if (!(REGISTER(STATUS) & ECC_STATUS_DONE))
        return abort_command();
    ecc_errors errors = read_failures();
    return command_acknowledge(errors ? errors : ECC_ERRORS_FAULT);
}

// Writes the next word of the key, after a LOAD that has succeeded.
static inline void command_write_key_word(uint32_t word)
{
    REGISTER(KEY) = word;
}

// Returns ECC_ERRORS_BAD_KEY if the key that was written is out of range, and otherwise zero.
static inline ecc_errors command_get_key_errors(void)
{
    return REGISTER(ERRORS) & ECC_ERRORS_BAD_KEY;
}

#else

extern uint32_t *const command_peer, *const command_result;
#define COMMAND_PEER command_peer
#define COMMAND_RESULT command_result
#define COMMAND_FAST_PATH

void command_start(uint32_t operation, uint8_t slot);
ecc_errors command_finish(void);
ecc_errors command_acknowledge(ecc_errors errors);
ecc_errors command_diagnose_failure(void);
void command_write_key_word(uint32_t word);
ecc_errors command_get_key_errors(void);

static inline bool command_wait(void)
{
    return !command_finish();
}

// The result is in the CPU's RAM, and has no parity bit.
static inline bool command_check_result(uint32_t checksum)
{
    (void)checksum;
    return true;
}

#endif

#endif
