// The key and exchange calls of ecc.h, for all four partitions.
#include "driver/command.h"

static ecc_errors run_point_command(uint32_t *point, uint32_t operation, uint8_t slot)
{
    command_start(operation, slot);
    if (command_wait() && command_check_result(read_point(point, COMMAND_RESULT)))
        return command_acknowledge(0);
    ecc_errors errors = command_diagnose_failure();
    read_point(point, COMMAND_RESULT);
    return command_acknowledge(errors);
}

// This is out of line so that a successful exchange runs through contiguous cache lines. With `peer_errors` no command
// was started, so the result reads zero.
__attribute__((cold, noinline)) static ecc_errors fail_exchange(uint32_t *secret, ecc_errors peer_errors)
{
    ecc_errors errors = peer_errors ? peer_errors : command_diagnose_failure();
    read_integer(secret, COMMAND_RESULT);
    return command_acknowledge(errors);
}

static inline ecc_errors finish_exchange(uint32_t *secret, ecc_errors peer_errors)
{
    if (peer_errors || !command_wait() || !command_check_result(read_integer(secret, COMMAND_RESULT)))
        return fail_exchange(secret, peer_errors);
    return command_acknowledge(0);
}

// Writes the `size` bytes of `peer` as an operand, and decompresses the point if necessary.
static inline ecc_errors write_peer(const uint32_t *peer, size_t size)
{
#if ECC_SEC1
    if (write_compressed_point(COMMAND_PEER, peer, size)) {
        command_start(ECC_OPERATION_DECOMPRESS, 0);
        ecc_errors errors = command_finish();
        for (size_t i = Y_WORD; i < Y_WORD + ECC_ELEMENT_WORDS; i++)
            COMMAND_PEER[i] = COMMAND_RESULT[i];
        return command_acknowledge(errors);
    }
#endif
    return write_point(COMMAND_PEER, peer, size);
}

ecc_errors ecc_generate(uint32_t public_key[ECC_PUBLIC_KEY_WORDS], uint8_t slot)
{
    ecc_errors errors = run_point_command(public_key, ECC_OPERATION_GENERATE, slot);
    if (errors == ECC_ERRORS_FAULT)
        ecc_wipe(slot);
    return errors;
}

ecc_errors ecc_load(uint8_t slot, const uint32_t private_key[ECC_ELEMENT_WORDS])
{
    command_start(ECC_OPERATION_LOAD, slot);
    ecc_errors errors = command_finish();
    for (size_t i = 0; !errors && i < ECC_ELEMENT_WORDS; i++)
        command_write_key_word(get_integer_word(private_key, i));
    return command_acknowledge(errors | command_get_key_errors());
}

ecc_errors ecc_public_key(uint32_t public_key[ECC_PUBLIC_KEY_WORDS], uint8_t slot)
{
    return run_point_command(public_key, ECC_OPERATION_PUBLIC_KEY, slot);
}

ecc_errors ecc_wipe(uint8_t slot)
{
    command_start(ECC_OPERATION_WIPE, slot);
    return command_acknowledge(command_finish());
}

COMMAND_FAST_PATH
ecc_errors ecc_exchange(uint32_t secret[ECC_ELEMENT_WORDS], uint8_t slot, const uint32_t *peer, size_t size,
                        bool cofactor)
{
    ecc_errors peer_errors = write_peer(peer, size);
    // A clamped scalar is already a multiple of the cofactor.
    if (!peer_errors)
        command_start(!ECC_KEY_IS_CLAMPED && cofactor ? ECC_OPERATION_COFACTOR_ECDH : ECC_OPERATION_ECDH, slot);
    return finish_exchange(secret, peer_errors);
}

static ecc_errors pending_peer_errors;

void ecc_exchange_start(uint8_t slot, const uint32_t peer[ECC_PUBLIC_KEY_WORDS])
{
    pending_peer_errors = write_point(COMMAND_PEER, peer, ECC_PUBLIC_KEY_BYTES);
    if (!pending_peer_errors)
        command_start(ECC_OPERATION_ECDH, slot);
}

ecc_errors ecc_exchange_finish(uint32_t secret[ECC_ELEMENT_WORDS])
{
    return finish_exchange(secret, pending_peer_errors);
}
