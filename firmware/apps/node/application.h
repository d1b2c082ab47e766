// What the node asks of its application, which sees only paired peers' authentic plaintext, and each request at most
// once. The application is echo.c, or supervisor/events.c around a user's app. It may call outbox_send and log_write.
#ifndef NODE_APPLICATION_H
#define NODE_APPLICATION_H

#include <stddef.h>
#include <stdint.h>

#include "protocol/wire.h"

// Called after the self-test, and after an erase. The application starts from its initial state.
void application_start(void);

// Answers a request, and returns the reply's length.
size_t application_answer(uint8_t reply[WIRE_PLAINTEXT_BYTES], const uint8_t *request, size_t size);

// Called after each frame and each wake-up. Returns the milliseconds until it must be called again, or BOARD_NO_LIMIT.
uint32_t application_poll(void);

#endif
