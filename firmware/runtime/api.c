// The functions of <eccsoc.h>, except node_i2c. The pins are the only peripheral that user mode can access.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "hal/gpio.h"
#include "include/eccsoc.h"
#include "runtime/call.h"

#define MAX_LINE_BYTES 200

void node_tick_every(unsigned milliseconds)
{
    call_node(APP_CALL_SET_TICK_PERIOD, milliseconds, 0);
}

unsigned node_milliseconds(void)
{
    return call_node(APP_CALL_GET_MILLISECONDS, 0, 0);
}

bool node_send(const void *message, size_t size)
{
    return call_node(APP_CALL_SEND, (uintptr_t)message, size);
}

void node_log(const char *format, ...)
{
    char line[MAX_LINE_BYTES + 1];
    va_list arguments;
    va_start(arguments, format);
    int formatted_length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t length = formatted_length < 0 ? 0 : formatted_length < MAX_LINE_BYTES ? formatted_length : MAX_LINE_BYTES;
    if (length == 0 || line[length - 1] != '\n')
        line[length++] = '\n';
    call_node(APP_CALL_WRITE_LOG, (uintptr_t)line, length);
    // The node's log is then the only copy, which an erase wipes.
    explicit_bzero(line, length);
}

void node_set_leds(unsigned led_mask)
{
    gpio_set_leds(led_mask);
}

unsigned node_buttons(void)
{
    return gpio_read_buttons() & ~GPIO_PAIR_BUTTON;
}

unsigned node_switches(void)
{
    return gpio_read_switches();
}
