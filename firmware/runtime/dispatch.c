// Initialises an app's image, and passes each event to the app's handler.
#include <string.h>

#include "include/eccsoc.h"
#include "runtime/call.h"

// Each is NULL unless the app defines it.
__attribute__((weak)) void app_start(void), app_tick(void), app_press(unsigned button);

// From link.ld.
extern char app_data_start[], app_data_end[], app_data_image[];
// picolibc's function that runs the constructors.
void __libc_init_array(void);

// The node has zeroed the app's RAM.
static uintptr_t start_app(void)
{
    memcpy(app_data_start, app_data_image, app_data_end - app_data_start);
    __libc_init_array();
    if (app_start)
        app_start();
    return (app_tick != NULL) << APP_EVENT_TICK | (app_press != NULL) << APP_EVENT_PRESS;
}

void runtime_dispatch_event(app_event event, uintptr_t first, uintptr_t second, uintptr_t third)
{
    uintptr_t result = 0;
    if (event == APP_EVENT_REQUEST)
        result = app_request((uint8_t *)first, (const uint8_t *)second, third);
    else if (event == APP_EVENT_TICK)
        app_tick();
    else if (event == APP_EVENT_PRESS)
        app_press(first);
    else
        result = start_app();
    call_node(APP_CALL_RETURN, result, (uintptr_t)app_request);
}
