// The complete API between an app and the node. docs/apps.md is the manual.
//
// The node calls the app_ functions one at a time, and serves its peer between them, so each should return quickly. One
// that runs for 2 s, or accesses memory that is not the app's, crashes: the node logs the cause and restarts the app.
#ifndef ECCSOC_H
#define ECCSOC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NODE_MESSAGE_BYTES 4096

// The app must define this. It receives each request of a paired peer at most once, writes up to NODE_MESSAGE_BYTES to
// `reply`, and returns the reply's length.
size_t app_request(uint8_t *reply, const uint8_t *request, size_t size);

// The app may define these.
void app_start(void);
void app_tick(void);
// Called once for each press of BTN1, BTN2 or BTN3. BTN0 is reserved for the node.
void app_press(unsigned button);

// Sets the period of app_tick, which is initially 1,000 ms. 0 stops the ticks.
void node_tick_every(unsigned milliseconds);
// Returns the milliseconds since reset. They wrap after 49 days, so compare only differences.
unsigned node_milliseconds(void);

// Queues a message of 1 byte or more for the peer that connected last, until that peer has received it. Returns false
// if there is no such peer, or the queue is full.
bool node_send(const void *message, size_t size);
// Adds a line to the log that `eccsoc monitor` shows. It is truncated at 200 bytes.
__attribute__((format(printf, 1, 2))) void node_log(const char *format, ...);

// Bit n is LDn, BTNn or SWn.
void node_set_leds(unsigned led_mask);
unsigned node_buttons(void);
unsigned node_switches(void);

// Makes one transfer with the device at a 7-bit `address` on Pmod JA: writes `out`, then reads `in` after a repeated
// start. Either size may be 0. Returns false if the device does not acknowledge, or the bus is stuck.
bool node_i2c(unsigned address, const void *out, size_t out_size, void *in, size_t in_size);

#endif
