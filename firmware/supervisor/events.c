// The node's application for a user's app: decides when each handler runs, and restarts the app after a fault.
#include "apps/node/application.h"
#include "apps/node/crash.h"
#include "platform/board.h"
#include "supervisor/sandbox.h"

#define DEFAULT_TICK_PERIOD_MS 1000
// A contact has stopped bouncing after this long.
#define DEBOUNCE_MS 20
#define BUTTON_COUNT 4
// A start has failed if the app faults in a handler that begins this soon after it, before any request or press.
#define START_WINDOW_MS 10000
#define MAX_FAILED_STARTS 3
// The main loop reads one frame between two ticks, which is too few if ticks are slow and back to back: the host's
// retries would queue up until it times out. So a tick that takes this long is followed by a pause as long.
#define SLOW_TICK_MS 50

static bool is_running;
// Bit n is set if the app handles event n.
static uint32_t handled_events;
static uint32_t started_ms;
static unsigned failed_start_count;
static uint32_t tick_period_ms, last_tick_ms, tick_end_ms, tick_pause_ms;
static unsigned buttons_down;
static uint32_t last_change_ms[BUTTON_COUNT];

static unsigned read_app_buttons(void)
{
    return board_buttons() & ~BOARD_PAIR_BUTTON;
}

static bool is_handled(app_event event)
{
    return is_running && handled_events >> event & 1;
}

// Follows every handler. `is_starting` is true if a fault in that handler makes the start a failed one.
static void check_for_crash(bool is_starting)
{
    if (!is_starting)
        failed_start_count = 0, started_ms = board_milliseconds() - START_WINDOW_MS;
    if (!crash_is_pending())
        return;
    is_running = false;
    sandbox_reset();
    if (is_starting && ++failed_start_count == MAX_FAILED_STARTS)
        crash_stop_app();
}

// Starts the app unless it is running or stopped, or the node has yet to act on its last fault.
static void ensure_app_started(void)
{
    if (is_running || crash_is_pending() || crash_is_app_stopped())
        return;
    is_running = true;
    buttons_down = read_app_buttons();
    started_ms = last_tick_ms = board_milliseconds();
    tick_period_ms = DEFAULT_TICK_PERIOD_MS;
    for (unsigned button = 0; button < BUTTON_COUNT; button++)
        last_change_ms[button] = started_ms - DEBOUNCE_MS;
    handled_events = sandbox_run_event(APP_EVENT_START, 0);
    check_for_crash(true);
}

void sandbox_on_tick_period(uint32_t period_ms)
{
    tick_period_ms = period_ms;
    last_tick_ms = board_milliseconds();
}

void application_start(void)
{
    is_running = false;
    sandbox_reset();
    ensure_app_started();
}

size_t application_answer(uint8_t reply[WIRE_PLAINTEXT_BYTES], const uint8_t *request, size_t size)
{
    ensure_app_started();
    if (!is_running)
        return 0;
    size_t length = sandbox_run_request(reply, request, size);
    check_for_crash(false);
    return length;
}

static void report_presses(void)
{
    uint32_t now_ms = board_milliseconds();
    unsigned changed = read_app_buttons() ^ buttons_down;
    buttons_down ^= changed;
    for (unsigned button = 0; changed >> button; button++) {
        if (!(changed >> button & 1))
            continue;
        bool is_press = buttons_down >> button & 1 && now_ms - last_change_ms[button] >= DEBOUNCE_MS;
        if (is_press && is_handled(APP_EVENT_PRESS)) {
            sandbox_run_event(APP_EVENT_PRESS, button);
            check_for_crash(false);
        }
        last_change_ms[button] = now_ms;
    }
}

static bool is_ticking(void)
{
    return is_handled(APP_EVENT_TICK) && tick_period_ms;
}

static uint32_t get_remaining_ms(uint32_t start_ms, uint32_t duration_ms)
{
    uint32_t elapsed_ms = board_milliseconds() - start_ms;
    return elapsed_ms < duration_ms ? duration_ms - elapsed_ms : 0;
}

static uint32_t get_ms_until_tick(void)
{
    if (!is_ticking())
        return BOARD_NO_LIMIT;
    uint32_t period_ms = get_remaining_ms(last_tick_ms, tick_period_ms);
    uint32_t pause_ms = get_remaining_ms(tick_end_ms, tick_pause_ms);
    return period_ms > pause_ms ? period_ms : pause_ms;
}

static void run_due_tick(void)
{
    if (get_ms_until_tick() > 0)
        return;
    uint32_t now_ms = board_milliseconds(), elapsed_ms = now_ms - last_tick_ms;
    // Ticks keep their phase, and those that were missed are dropped.
    last_tick_ms += elapsed_ms - elapsed_ms % tick_period_ms;
    bool is_starting = now_ms - started_ms < START_WINDOW_MS;
    sandbox_run_event(APP_EVENT_TICK, 0);
    tick_end_ms = board_milliseconds();
    tick_pause_ms = tick_end_ms - now_ms >= SLOW_TICK_MS ? SLOW_TICK_MS : 0;
    check_for_crash(is_starting);
}

uint32_t application_poll(void)
{
    ensure_app_started();
    report_presses();
    run_due_tick();
    return is_running || crash_is_app_stopped() ? get_ms_until_tick() : 0;
}
