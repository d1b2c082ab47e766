#include "supervisor/sandbox.h"

#include <generated/csr.h>

#include "apps/node/crash.h"
#include "apps/node/log.h"
#include "apps/node/session.h"
#include "crypto/aead.h"
#include "crypto/secret.h"
#include "hal/gpio.h"
#include "hal/memory.h"
#include "hal/timer.h"
#include "include/eccsoc.h"
#include "supervisor/user_mode.h"

#define WATCHDOG_MS 2000
#define EBREAK_INSTRUCTION 0x00100073

_Static_assert(NODE_MESSAGE_BYTES == WIRE_MAX_PLAINTEXT_BYTES, "eccsoc.h states the link's limit");

// Values of mcause. The memory protection reports a denied access as a page fault.
#define CAUSE_MISALIGNED_FETCH 0
#define CAUSE_ILLEGAL_INSTRUCTION 2
#define CAUSE_MISALIGNED_LOAD 4
#define CAUSE_MISALIGNED_STORE 6
#define CAUSE_ECALL 8
#define CAUSE_DENIED_FETCH 12
#define CAUSE_DENIED_LOAD 13
#define CAUSE_DENIED_STORE 15
#define CAUSE_INTERRUPT 0x8000000b

// From link.ld.
extern uint8_t app_code_start[], app_code_end[], app_ram_start[], app_ram_end[];

typedef struct {
    const uint8_t *start, *end;
} address_range;

// Empty outside app_request.
static address_range request_range, reply_range;

static void grant_buffers(address_range request, address_range reply)
{
    request_range = request, reply_range = reply;
    protection_request_start_write((uintptr_t)request.start);
    protection_request_end_write((uintptr_t)request.end);
    protection_reply_start_write((uintptr_t)reply.start);
    protection_reply_end_write((uintptr_t)reply.end);
}

static bool is_in_range(uintptr_t address, size_t size, address_range range)
{
    return address >= (uintptr_t)range.start && address <= (uintptr_t)range.end &&
           size <= (uintptr_t)range.end - address;
}

static bool can_app_read(uintptr_t address, size_t size)
{
    return is_in_range(address, size, (address_range){app_ram_start, app_ram_end}) ||
           is_in_range(address, size, (address_range){app_code_start, app_code_end}) ||
           is_in_range(address, size, request_range) || is_in_range(address, size, reply_range);
}

// Fills in the cause of `crash`, and returns false.
static bool set_cause(crash_details *crash, const char *cause)
{
    crash->cause = cause;
    return false;
}

static bool set_cause_with_value(crash_details *crash, const char *cause, uint32_t value)
{
    crash->has_value = true, crash->value = value;
    return set_cause(crash, cause);
}

// Serves a call other than APP_CALL_RETURN. Returns false, with the cause in `crash`, if it is a fault.
static bool serve_call(user_context *context, crash_details *crash)
{
    uint32_t *result = &context->registers[REGISTER_A0];
    uint32_t argument = *result, size = context->registers[REGISTER_A1];
    switch (context->registers[REGISTER_A7]) {
    case APP_CALL_SEND:
        // An invalid size is node_send's documented failure.
        if (size == 0 || size > NODE_MESSAGE_BYTES)
            *result = false;
        else if (can_app_read(argument, size))
            *result = session_queue_message((const void *)argument, size);
        else
            return set_cause_with_value(crash, "node_send of forbidden memory from", argument);
        return true;
    case APP_CALL_WRITE_LOG:
        if (!can_app_read(argument, size))
            return set_cause_with_value(crash, "log of forbidden memory from", argument);
        log_write((const void *)argument, size);
        return true;
    case APP_CALL_GET_MILLISECONDS:
        *result = timer_get_ms();
        return true;
    case APP_CALL_SET_TICK_PERIOD:
        sandbox_on_tick_period(argument);
        return true;
    case APP_CALL_ABORT:
        return set_cause(crash, "abort, exit or failed assertion");
    default:
        return set_cause_with_value(crash, "unknown call", context->registers[REGISTER_A7]);
    }
}

// Fills in the cause of `crash` for a trap other than a call, and returns false.
static bool describe_trap(user_trap trap, const user_context *context, crash_details *crash)
{
    switch (trap.cause) {
    case CAUSE_DENIED_LOAD:
    case CAUSE_DENIED_STORE:
        if (context->registers[REGISTER_SP] < (uintptr_t)app_ram_start)
            return set_cause(crash, "stack overflow");
        if (trap.cause == CAUSE_DENIED_LOAD)
            return set_cause_with_value(crash, "load from forbidden address", trap.value);
        if (reply_range.end && trap.value - (uintptr_t)reply_range.end < sizeof(memory_word))
            return set_cause(crash, "store past the end of reply");
        return set_cause_with_value(crash, "store to forbidden address", trap.value);
    case CAUSE_DENIED_FETCH:
        return set_cause_with_value(crash, "jump to forbidden address", trap.value);
    case CAUSE_MISALIGNED_FETCH:
    case CAUSE_MISALIGNED_LOAD:
    case CAUSE_MISALIGNED_STORE:
        return set_cause_with_value(crash, "misaligned address", trap.value);
    case CAUSE_INTERRUPT:
        return set_cause(crash, "watchdog timeout after 2 s");
    default:
        // GCC emits `ebreak` on a path that it has proved to be undefined.
        if (trap.value == EBREAK_INSTRUCTION)
            return set_cause(crash, "null pointer, division by zero or trap");
        return set_cause_with_value(crash, "illegal instruction", trap.value);
    }
}

// Returns true once the app has made APP_CALL_RETURN, and false, with the cause in `crash`, after a fault.
static bool run_until_return(user_context *context, crash_details *crash)
{
    uint32_t start_ms = timer_get_ms();
    timer_start_watchdog(WATCHDOG_MS);
    for (;;) {
        user_trap trap = user_mode_run(context);
        // The interrupt line may still be high from before the alarm was set.
        if (trap.cause == CAUSE_INTERRUPT && timer_get_ms() - start_ms < WATCHDOG_MS)
            continue;
        // The CPU decodes `ebreak` as `ecall`.
        if (trap.cause != CAUSE_ECALL || trap.value == EBREAK_INSTRUCTION)
            return describe_trap(trap, context, crash);
        if (context->registers[REGISTER_A7] == APP_CALL_RETURN)
            return true;
        if (!serve_call(context, crash))
            return false;
        context->registers[REGISTER_PC] += 4;
    }
}

static uint32_t run_event(app_event event, uint32_t first, uint32_t second, uint32_t third)
{
    static const char *const handlers[] = {
        [APP_EVENT_START] = "app_start",
        [APP_EVENT_REQUEST] = "app_request",
        [APP_EVENT_TICK] = "app_tick",
        [APP_EVENT_PRESS] = "app_press",
    };
    // Every other register is zero, so that none carries a value from the node.
    user_context context = {{[REGISTER_PC] = (uintptr_t)app_code_start, [REGISTER_A0] = event, first, second, third}};
    crash_details crash = {.handler = handlers[event]};
    uint32_t *registers = context.registers, result = 0;
    if (run_until_return(&context, &crash)) {
        result = registers[REGISTER_A0];
        if (event == APP_EVENT_REQUEST && result > NODE_MESSAGE_BYTES) {
            set_cause_with_value(&crash, "reply length above 4096:", result);
            registers[REGISTER_PC] = registers[REGISTER_A1];
        }
    }
    if (crash.cause) {
        crash.program_counter = registers[REGISTER_PC], crash.return_address = registers[REGISTER_RA];
        crash_record(&crash);
        result = 0;
    }
    // The app's registers hold plaintext.
    secret_wipe(&context, sizeof context);
    return result;
}

void sandbox_reset(void)
{
    protection_code_start_write((uintptr_t)app_code_start);
    protection_data_end_write((uintptr_t)app_ram_end);
    memset(app_ram_start, 0, app_ram_end - app_ram_start);
    gpio_set_leds(0);
    gpio_pull_i2c_low(0);
}

uint32_t sandbox_run_event(app_event event, uint32_t argument)
{
    return run_event(event, argument, 0, 0);
}

size_t sandbox_run_request(uint8_t *reply, const uint8_t *request, size_t size)
{
    // The protection has word granularity, and an app may test request[0] before `size`. So the app can also read
    // the complete words of the tag, as zeros.
    memset((uint8_t *)request + size, 0, AEAD_TAG_BYTES);
    size_t readable_size = (size + AEAD_TAG_BYTES) / sizeof(memory_word) * sizeof(memory_word);
    grant_buffers((address_range){request, request + readable_size},
                  (address_range){reply, reply + NODE_MESSAGE_BYTES});
    size_t length = run_event(APP_EVENT_REQUEST, (uintptr_t)reply, (uintptr_t)request, size);
    grant_buffers((address_range){0}, (address_range){0});
    return length;
}
