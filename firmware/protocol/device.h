// The code that the node and the lab share: the power-on self-test, INFO, and the reporting of accelerator errors.
#ifndef PROTOCOL_DEVICE_H
#define PROTOCOL_DEVICE_H

#include "driver/ecc.h"
#include "protocol/link.h"
#include "secure_flash_registers.h"

// Slot 0 is reserved for the node's identity, in every app.
#define FIRST_FREE_SLOT (SECURE_FLASH_IDENTITY_SLOT + 1)
#define FREE_SLOT_COUNT (ECC_KEY_SLOTS - FIRST_FREE_SLOT)

// Longer strings in INFO and STATE are truncated.
#define DEVICE_MAX_STRING_BYTES 48

// Runs the self-test, and returns whether it passed.
bool device_start(wire_app app);

// Replies to INFO.
void device_send_info(const message *request);

// Writes a length byte and `text` to `out`, and returns the address after them.
uint8_t *device_write_string(uint8_t *out, const char *text);

// Returns true if the self-test passed. Otherwise rejects `request`.
bool device_check_self_test(const message *request);

// Rejects `request` with the cause of `errors`, and turns on the fault LED if they indicate a hardware failure.
void device_reject(const message *request, ecc_errors errors);

#endif
