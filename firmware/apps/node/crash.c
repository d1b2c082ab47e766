#include "apps/node/crash.h"

#include "apps/node/log.h"
#include "hal/board.h"
#include "hal/memory.h"

// Holds the longest handler's name, cause and value. append_text truncates at this size.
#define MAX_TEXT_BYTES 80

// The reply to CRASH. The simulator reads the two addresses when `count` is stored, and finds them by this symbol.
__attribute__((used)) struct {
    volatile uint32_t count, program_counter, return_address;
    uint8_t session[CRASH_SESSION_BYTES];
    uint32_t is_app_stopped;
    char text[MAX_TEXT_BYTES];
} crash_report;

static size_t text_length;
static bool is_pending;

static void append_text(const char *text)
{
    while (*text && text_length < MAX_TEXT_BYTES)
        crash_report.text[text_length++] = *text++;
}

static void append_hex(uint32_t value)
{
    char digits[] = " 0x00000000";
    for (char *digit = digits + sizeof digits - 2; value; digit--, value >>= 4)
        *digit = "0123456789abcdef"[value & 15];
    append_text(digits);
}

void crash_record(const crash_details *details)
{
    text_length = 0;
    append_text(details->handler);
    append_text(": ");
    append_text(details->cause);
    if (details->has_value)
        append_hex(details->value);
    append_text(", at pc");
    append_hex(details->program_counter);
    crash_report.program_counter = details->program_counter;
    crash_report.return_address = details->return_address;
    crash_report.count++;
    is_pending = true;

    static const char prefix[] = "The app crashed in ";
    log_end_line();
    log_write(prefix, sizeof prefix - 1);
    log_write(crash_report.text, text_length);
    log_end_line();
}

bool crash_is_pending(void)
{
    return is_pending;
}

void crash_acknowledge(const void *handshake_hash)
{
    memcpy(crash_report.session, handshake_hash, CRASH_SESSION_BYTES);
    is_pending = false;
}

void crash_stop_app(void)
{
    static const char line[] = "The app crashes at every start, and stays stopped until the node is reset\n";
    log_write(line, sizeof line - 1);
    board_show_fault();
    crash_report.is_app_stopped = true;
}

bool crash_is_app_stopped(void)
{
    return crash_report.is_app_stopped;
}

size_t crash_write_report(uint8_t *reply)
{
    size_t size = crash_report.count ? sizeof crash_report - MAX_TEXT_BYTES + text_length : 0;
    memcpy(reply, (const void *)&crash_report, size);
    return size;
}

void crash_wipe_report(void)
{
    // The report of a stopped app comes from before any input, and is the only record of why it is stopped.
    if (!crash_report.is_app_stopped)
        memset((void *)&crash_report, 0, sizeof crash_report);
}
