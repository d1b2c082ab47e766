// An app that exposes the app API to a test. A request's first byte selects the call.
#include <eccsoc.h>
#include <string.h>

static unsigned tick_count, press_counts[4];

void app_tick(void)
{
    tick_count++;
}

void app_press(unsigned button)
{
    press_counts[button]++;
}

size_t app_request(uint8_t *reply, const uint8_t *request, size_t size)
{
    const uint8_t *arguments = request + 1;
    switch (request[0]) {
    case 'i':
        reply[0] = node_i2c(arguments[0], arguments + 2, size - 3, reply + 1, arguments[1]);
        return 1 + arguments[1];
    case 't':
        node_tick_every(arguments[0] * 10);
        tick_count = 0;
        return 0;
    case 'l':
        node_set_leds(arguments[0]);
        return 0;
    case 'g':
        node_log("%.*s", (int)size - 1, arguments);
        return 0;
    case 's':
        reply[0] = node_send(arguments, size - 1);
        return 1;
    case 'm':
        memcpy(reply, arguments, size - 1);
        memmove(reply + 2, reply, arguments[0]);
        memmove(reply + 10, reply + 12, arguments[0]);
        return size - 1;
    case '?': {
        unsigned state[] = {node_milliseconds(), tick_count, node_buttons(), node_switches()};
        memcpy(reply, state, sizeof state);
        memcpy(reply + sizeof state, press_counts, sizeof press_counts);
        return sizeof state + sizeof press_counts;
    }
    default:
        return -1;
    }
}
