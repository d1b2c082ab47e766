#include "driver/self_test.h"

#include "crypto/secret.h"
#include "driver/ecc.h"

static const uint32_t private_key[] = ECC_SELF_TEST_KEY, public_key[] = ECC_SELF_TEST_PUBLIC;
static const uint32_t peer[] = ECC_SELF_TEST_PEER, secret[] = ECC_SELF_TEST_SECRET;

// Each call reloads the key, so a second attempt also recovers from a bit flip in the slot.
static ecc_errors compute_results(uint32_t *computed_public_key, uint32_t *computed_secret, uint8_t slot)
{
    ecc_errors errors = ecc_load(slot, private_key);
    errors |= ecc_public_key(computed_public_key, slot);
    return errors | ecc_exchange(computed_secret, slot, peer, ECC_PUBLIC_KEY_BYTES, false);
}

self_test_result ecc_self_test(uint8_t slot, uint32_t *exchange_cycles)
{
    // Every scalar multiplication needs a random mask, so none runs until the DRBG is seeded.
    if (ecc_await_ready())
        return SELF_TEST_NO_SEED;

    // The driver does not write the padding bytes of an array's last word.
    uint32_t computed_public_key[ECC_PUBLIC_KEY_WORDS] = {0}, computed_secret[ECC_ELEMENT_WORDS] = {0};
    ecc_errors errors = ECC_RETRY(compute_results(computed_public_key, computed_secret, slot));
    *exchange_cycles = ecc_cycles();
    errors |= ecc_wipe(slot);
    if (errors & ECC_ERRORS_NOISE_FAULT)
        return SELF_TEST_NO_SEED;
    bool is_correct = secret_is_equal(computed_public_key, public_key, ECC_PUBLIC_KEY_WORDS) &&
                      secret_is_equal(computed_secret, secret, ECC_ELEMENT_WORDS);
    return is_correct && !errors ? SELF_TEST_PASSED : SELF_TEST_FAILED;
}
