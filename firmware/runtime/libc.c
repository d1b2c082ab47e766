// What picolibc needs from its system: the standard streams, and an end to the program.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/call.h"

// It is unbuffered, so that the log has all that was written before a fault.
static int write_log_character(char character, FILE *stream)
{
    (void)stream;
    call_node(APP_CALL_WRITE_LOG, (uintptr_t)&character, 1);
    return (unsigned char)character;
}

static int read_end_of_file(FILE *stream)
{
    (void)stream;
    return _FDEV_EOF;
}

static FILE log_stream = FDEV_SETUP_STREAM(write_log_character, read_end_of_file, NULL, _FDEV_SETUP_RW);
FILE *const stdin = &log_stream, *const stdout = &log_stream, *const stderr = &log_stream;

#ifdef RUNTIME_INTEGER_PRINTF
int __i_vfprintf(FILE *stream, const char *format, va_list arguments);

// Every function of the printf family calls this. The build has found no string that needs more than the integer-only
// version, but a format can also be made at run time.
int vfprintf(FILE *stream, const char *format, va_list arguments)
{
    for (const char *next = format; (next = strchr(next, '%')) && *++next; next += *next != '\0') {
        next += strspn(next, "-+ #0123456789.*$");
        bool is_long = *next == 'l' || *next == 'L';
        if (next[is_long] && strchr("aAeEfFgGlj", next[is_long])) {
            fputs("The app is too large for a printf with floating-point or 64-bit conversions\n", stderr);
            abort();
        }
    }
    return __i_vfprintf(stream, format, arguments);
}
#endif

// A failed `assert` ends here too.
void abort(void)
{
    call_node(APP_CALL_ABORT, 0, 0);
    __builtin_unreachable();
}

void _exit(int status)
{
    (void)status;
    abort();
}
