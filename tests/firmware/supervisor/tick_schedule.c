// Runs supervisor/events.c as the node's main loop does, and prints the time at which each tick starts.
// The arguments are the tick's period and its duration, in milliseconds.
#include <stdio.h>
#include <stdlib.h>

#include "apps/node/application.h"
#include "apps/node/crash.h"
#include "hal/gpio.h"
#include "hal/timer.h"
#include "supervisor/sandbox.h"

#define TICK_COUNT 4

static uint32_t now_ms, period_ms, duration_ms, tick_count;

uint32_t timer_get_ms(void) { return now_ms; }
unsigned gpio_read_buttons(void) { return 0; }
bool crash_is_pending(void) { return false; }
bool crash_is_app_stopped(void) { return false; }
void crash_stop_app(void) { abort(); }
void sandbox_reset(void) {}

uint32_t sandbox_run_event(app_event event, uint32_t argument)
{
    (void)argument;
    if (event == APP_EVENT_START) {
        sandbox_on_tick_period(period_ms);
        return 1 << APP_EVENT_TICK;
    }
    printf("%u\n", now_ms);
    now_ms += duration_ms, tick_count++;
    return 0;
}

int main(int argument_count, char **arguments)
{
    if (argument_count != 3)
        return 2;
    period_ms = atoi(arguments[1]), duration_ms = atoi(arguments[2]);
    application_start();
    while (tick_count < TICK_COUNT) {
        uint32_t sleep_ms = application_poll();
        now_ms += sleep_ms;
    }
    return 0;
}
