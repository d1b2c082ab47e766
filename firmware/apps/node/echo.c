// The default application: echoes requests.
#include "apps/node/application.h"
#include "apps/node/session.h"
#include "hal/memory.h"
#include "hal/timer.h"

void application_start(void)
{
    session_publish_statistics();
}

size_t application_handle_request(uint8_t reply[WIRE_MAX_PLAINTEXT_BYTES], const uint8_t *request, size_t size)
{
    memcpy(reply, request, size);
    return size;
}

uint32_t application_poll(void)
{
    return TIMER_NO_TIMEOUT;
}
