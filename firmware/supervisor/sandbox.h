// Runs the app's handlers in user mode, under the memory protection and the watchdog, and serves the app's calls.
#ifndef SUPERVISOR_SANDBOX_H
#define SUPERVISOR_SANDBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "runtime/interface.h"

// Zeroes the app's RAM, and releases its pins.
void sandbox_reset(void);

// Each returns the event's result. After a fault, it returns 0 with the crash pending.
uint32_t sandbox_run_event(app_event event, uint32_t argument);
// Both buffers are word-aligned, and `request` is followed by its AEAD tag, which this zeroes.
size_t sandbox_run_request(uint8_t *reply, const uint8_t *request, size_t size);

// The caller defines this, to serve APP_CALL_SET_TICK_PERIOD.
void sandbox_on_tick_period(uint32_t period_ms);

#endif
