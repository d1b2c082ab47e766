// The node: a Noise XX peer on the UART, which carries its application's encrypted messages.
#include "apps/node/application.h"
#include "apps/node/crash.h"
#include "apps/node/handshake.h"
#include "apps/node/log.h"
#include "apps/node/outbox.h"
#include "apps/node/residue.h"
#include "apps/node/session.h"
#include "apps/node/state.h"
#include "platform/stack.h"
#include "protocol/device.h"

static void serve(const message *request)
{
    if (request->type == TYPE_SESSION)
        session_report(request);
    else if (request->type == TYPE_STATE)
        state_report(request);
    else if (request->type < TYPE_HELLO || request->type > TYPE_CLOSE)
        device_serve(request);
    else if (!device_check(request))
        return;
    else if (request->type == TYPE_HELLO)
        handshake_on_hello(request);
    else if (request->type == TYPE_FINISH)
        handshake_on_finish(request);
    else if (request->type == TYPE_CONNECT)
        handshake_on_connect(request);
    else
        session_on_request(request);
}

// Not inlined, so that its locals are below main's frame, where the stack is wiped.
__attribute__((noinline)) static void dispatch(const message *received)
{
    if (!(received->type & TYPE_REPLY))
        serve(received);
    else if (received->shelf == SHELF_HANDSHAKE)
        handshake_on_reply(received);
    else
        session_on_reply(received);
}

// The next owner gets none of the outbox, the log and the app's variables.
static void reset(void)
{
    handshake_abandon();
    session_reset();
    outbox_clear();
    crash_wipe_report();
    log_start(log_end() + 1);
    trust_reset();
    application_start();
    link_notify(NOTICE_STARTED);
}

// To a peer this looks like a reset, except that the log and the queued messages stay. application_poll then
// starts the app again.
static void end_session_after_crash(void)
{
    if (!crash_is_pending())
        return;
    crash_acknowledge(session_get_hash());
    session_end();
    link_notify(NOTICE_STARTED);
}

int main(void)
{
    stack_paint();
    bool self_test_passed = device_start(APP_NODE);
    trust_start(self_test_passed);
    if (self_test_passed)
        handshake_start();
    log_start(handshake_ticket());
    outbox_start(handshake_ticket());
    application_start();
    link_notify(NOTICE_STARTED);
    for (;;) {
        message received;
        if (link_poll(&received))
            dispatch(&received);
        uint32_t longest_sleep = application_poll();
        end_session_after_crash();
        session_poll(&longest_sleep);
        handshake_poll(&longest_sleep);
        if (trust_poll_buttons(&longest_sleep))
            reset();
        residue_wipe_stack();
        link_await(longest_sleep);
    }
}
