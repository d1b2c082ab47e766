// An application for the tests. A request's first byte selects the action on the remaining bytes.
#include "apps/node/application.h"
#include "apps/node/crash.h"
#include "apps/node/log.h"
#include "apps/node/session.h"
#include "hal/gpio.h"
#include "hal/memory.h"
#include "hal/timer.h"

static uint8_t request_count;

void application_start(void)
{
    log_write("started\n", 8);
}

size_t application_handle_request(uint8_t reply[WIRE_MAX_PLAINTEXT_BYTES], const uint8_t *request, size_t size)
{
    reply[0] = ++request_count;
    if (request[0] == 'l')
        log_write(request + 1, size - 1);
    if (request[0] == 's')
        reply[0] = session_queue_message(request + 1, size - 1);
    if (request[0] == 'S')
        reply[0] = session_queue_message(request, size);
    // Uses the reply buffer as scratch.
    if (request[0] == 'w')
        memcpy(reply, request, size);
    // Simulates a fault in a handler that has written part of its reply.
    if (request[0] == 'e') {
        memcpy(reply, request, size);
        crash_record(&(crash_details){.handler = "app_request", .cause = "test"});
    }
    if (request[0] != 'p')
        return 1;
    memcpy(reply, session_get_peer(), WIRE_FINGERPRINT_BYTES);
    return WIRE_FINGERPRINT_BYTES;
}

// BTN1 sends a message.
uint32_t application_poll(void)
{
    static bool was_pressed;
    bool is_pressed = gpio_read_buttons() & 2;
    if (is_pressed && !was_pressed)
        session_queue_message("pressed", 7);
    was_pressed = is_pressed;
    return TIMER_NO_TIMEOUT;
}
