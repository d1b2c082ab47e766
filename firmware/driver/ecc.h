// The accelerator's driver, which has the same interface in every partition. Keys and secrets are byte strings in their
// standard's encoding, stored in word arrays: that of RFC 7748, or with ECC_SEC1 big-endian integers of
// ECC_ELEMENT_BYTES bytes and SEC 1 points.
#ifndef DRIVER_ECC_H
#define DRIVER_ECC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "ecc_registers.h"

#define ECC_PUBLIC_KEY_WORDS ((ECC_PUBLIC_KEY_BYTES + 3) / 4)

// Zero, or ECC_ERRORS_* flags. A command that times out is aborted. After an error, output coordinates are zero.
typedef uint32_t ecc_errors;

// Errors that the driver itself reports, for a peer's key that has no coordinates to pass to the hardware.
#define ECC_ERRORS_AT_INFINITY (ECC_ERRORS_OUT_OF_RANGE << 6)
#define ECC_ERRORS_MALFORMED (ECC_ERRORS_OUT_OF_RANGE << 7)

// The reasons why the peer's key was rejected, shifted down to bit 0. The lowest set bit is the cause.
#define ECC_REFUSALS(errors) ((uint8_t)((errors) / ECC_ERRORS_OUT_OF_RANGE))

#define ECC_MAX_ATTEMPTS 3

// Evaluates `call`, which yields ecc_errors, until they no longer include FAULT or ECC_MAX_ATTEMPTS have been made.
// Yields the last attempt's errors. A faulted command releases no result, so repeating it is safe.
#define ECC_RETRY(call)                                                                                                \
    __extension__({                                                                                                    \
        ecc_errors attempt_errors = ECC_ERRORS_FAULT;                                                                  \
        for (unsigned call_count = 0; call_count < ECC_MAX_ATTEMPTS && attempt_errors & ECC_ERRORS_FAULT; call_count++)\
            attempt_errors = (call);                                                                                   \
        attempt_errors;                                                                                                \
    })

// Waits until the accelerator has come out of reset and its DRBG is seeded. Returns ecc_noise_health().
ecc_errors ecc_await_ready(void);
// Returns zero, ECC_ERRORS_UNSEEDED or ECC_ERRORS_NOISE_FAULT.
ecc_errors ecc_noise_health(void);

// Generates a private key in `slot`, and stores its public key in `public_key`.
ecc_errors ecc_generate(uint32_t public_key[ECC_PUBLIC_KEY_WORDS], uint8_t slot);
// Replaces the key in `slot`. A `private_key` that is out of range leaves the slot empty.
ecc_errors ecc_load(uint8_t slot, const uint32_t private_key[ECC_ELEMENT_WORDS]);
// Computes the public key of the key in `slot`.
ecc_errors ecc_public_key(uint32_t public_key[ECC_PUBLIC_KEY_WORDS], uint8_t slot);
ecc_errors ecc_wipe(uint8_t slot);

#if !ECC_DEDICATED
// Copies the key in `slot`, in the format of ecc_load, or zeros if it is empty. `slot` must be below ECC_KEY_SLOTS.
// Only the partitions in which the CPU holds the keys have this call.
void ecc_export(uint32_t private_key[ECC_ELEMENT_WORDS], uint8_t slot);
#endif

// ECDH between the key in `slot` and `peer`, a compressed or uncompressed public key of `size` bytes. `cofactor`
// selects the cofactor Diffie-Hellman primitive of SP 800-56A.
ecc_errors ecc_exchange(uint32_t secret[ECC_ELEMENT_WORDS], uint8_t slot, const uint32_t *peer, size_t size,
                        bool cofactor);

// Asynchronous ECDH without the cofactor, with an uncompressed `peer`. No other command may come between the two
// calls. In the partitions in which the CPU runs the ladder, ecc_exchange_start does all the work.
void ecc_exchange_start(uint8_t slot, const uint32_t peer[ECC_PUBLIC_KEY_WORDS]);
ecc_errors ecc_exchange_finish(uint32_t secret[ECC_ELEMENT_WORDS]);

// The accelerator's cycle counters for the last command. They exclude work that the CPU did.
uint32_t ecc_cycles(void);
uint32_t ecc_ladder_cycles(void);

// Reads `size` bytes of raw entropy samples, eight to a byte with the earliest in bit 0. Returns
// ECC_ERRORS_NOISE_FAULT if the entropy source times out.
ecc_errors ecc_read_noise(uint8_t *samples, size_t size);

#endif
