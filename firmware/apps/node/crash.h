// The report of the app's last fault, and whether the node has handled that fault.
#ifndef NODE_CRASH_H
#define NODE_CRASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The report identifies the session that the fault ended by this many bytes of its handshake hash.
#define CRASH_SESSION_BYTES 8

typedef struct {
    // For example "app_tick" and "store to forbidden address".
    const char *handler, *cause;
    // If `has_value`, the cause ends with `value`.
    bool has_value;
    uint32_t value;
    uint32_t program_counter, return_address;
} crash_details;

// Logs and records a fault. It stays pending until crash_acknowledge.
void crash_record(const crash_details *details);
bool crash_is_pending(void);
// Records the `handshake_hash` of the session that the pending fault ends, and clears the pending state.
void crash_acknowledge(const void *handshake_hash);

// Logs that the app will not be started again until a reset.
void crash_stop_app(void);
bool crash_is_app_stopped(void);

// Writes the reply to CRASH, and returns its length, which is 0 if there has been no fault.
size_t crash_write_report(uint8_t *reply);
void crash_wipe_report(void);

#endif
