// Runs every call of the driver in the `software` partition, against a fake DRBG.
#include <assert.h>
#include <stdlib.h>

#include "driver/bus.h"
#include "driver/partitions/job.h"
#include "driver/self_test.h"

static uint32_t registers[1024], drbg_status = ECC_STATUS_SEEDED;
static uint32_t public_keys[2][ECC_PUBLIC_KEY_WORDS], secrets[2][ECC_ELEMENT_WORDS];
static const element zero;

uintptr_t access_accelerator(void)
{
    registers[ECC_STATUS_OFFSET / 4] = drbg_status;
    registers[ECC_RANDOM_OFFSET / 4] = drbg_status == ECC_STATUS_SEEDED ? (uint32_t)rand() << 16 ^ rand() : 0;
    return (uintptr_t)registers;
}

static bool is_slot_wiped(uint8_t slot)
{
    element key = {0};
    ecc_export(key, slot);
    return words_is_zero(key);
}

static bool is_job_wiped(void)
{
    return words_is_zero(job.result) && words_is_zero(job.mask) && words_is_zero(job.check_operand);
}

static void test_generated_keys_agree(void)
{
    assert(ecc_generate(public_keys[0], 0) == 0 && ecc_generate(public_keys[1], 1) == 0);
    assert(ecc_exchange(secrets[0], 0, public_keys[1], ECC_PUBLIC_KEY_BYTES, false) == 0);
    ecc_exchange_start(1, public_keys[0]);
    assert(ecc_exchange_finish(secrets[1]) == 0);
    assert(!words_is_zero(secrets[0]) && secret_is_equal(secrets[0], secrets[1], WORDS) && is_job_wiped());
}

#if ECC_SEC1
// The two points with one x-coordinate give the same secret.
static void test_compressed_peer(void)
{
    uint32_t peer[ECC_PUBLIC_KEY_WORDS];
    memcpy(peer, public_keys[1], sizeof peer);
    *(uint8_t *)peer = SEC1_ODD;
    assert(ecc_exchange(secrets[1], 0, peer, 1 + ECC_ELEMENT_BYTES, false) == 0);
    assert(secret_is_equal(secrets[0], secrets[1], WORDS));
    assert(ecc_exchange(secrets[1], 0, peer, 1 + ECC_ELEMENT_BYTES, true) == 0);
    assert(!secret_is_equal(secrets[0], secrets[1], WORDS));
}
#endif

static void test_rejected_peer_keeps_key(void)
{
    const uint32_t low_order_peer[ECC_PUBLIC_KEY_WORDS] = {ECC_SEC1 ? 4 : 0};
    assert(ECC_REFUSALS(ecc_exchange(secrets[0], 0, low_order_peer, ECC_PUBLIC_KEY_BYTES, false)));
    assert(words_is_zero(secrets[0]) && is_job_wiped() && !is_slot_wiped(0));
    assert(ecc_exchange(secrets[0], 0, public_keys[1], 3, false) == ECC_ERRORS_MALFORMED);
}

static void test_slot_errors(void)
{
    assert(ecc_load(ECC_KEY_SLOTS, zero) == ECC_ERRORS_BAD_COMMAND);
    assert(ecc_wipe(ECC_KEY_SLOTS) == ECC_ERRORS_BAD_COMMAND);
    assert(ecc_public_key(public_keys[1], 2) == ECC_ERRORS_EMPTY_SLOT);
    assert(ecc_load(1, zero) == (ECC_KEY_IS_CLAMPED ? 0 : ECC_ERRORS_BAD_KEY) && is_slot_wiped(1));
    assert(ecc_public_key(public_keys[1], 1) == (ECC_KEY_IS_CLAMPED ? 0 : ECC_ERRORS_EMPTY_SLOT));
}

static void test_unhealthy_drbg_allows_only_wipe(void)
{
    drbg_status = ECC_STATUS_NOISE_FAULT;
    assert(ecc_generate(public_keys[0], 0) == ECC_ERRORS_NOISE_FAULT && ecc_load(0, zero) == ECC_ERRORS_NOISE_FAULT);
    assert(ecc_public_key(public_keys[0], 0) == ECC_ERRORS_NOISE_FAULT && !is_slot_wiped(0));
    assert(ecc_wipe(0) == 0 && is_slot_wiped(0));
}

int main(void)
{
    uint32_t exchange_cycles;
    assert(ecc_self_test(2, &exchange_cycles) == SELF_TEST_PASSED && is_slot_wiped(2));
    test_generated_keys_agree();
#if ECC_SEC1
    test_compressed_peer();
#endif
    test_rejected_peer_keeps_key();
    test_slot_errors();
    test_unhealthy_drbg_allows_only_wipe();
    return 0;
}
