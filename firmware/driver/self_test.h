// The accelerator's known-answer test.
#ifndef DRIVER_SELF_TEST_H
#define DRIVER_SELF_TEST_H

#include <stdint.h>

// The values are those of INFO in docs/protocol.md.
typedef enum { SELF_TEST_PASSED, SELF_TEST_FAILED, SELF_TEST_NO_SEED } self_test_result;

// Compares a public key and a shared secret with the integer model's. Overwrites `slot`, and leaves it empty. Stores
// the accelerator's cycle count for the exchange in `exchange_cycles`.
self_test_result ecc_self_test(uint8_t slot, uint32_t *exchange_cycles);

#endif
