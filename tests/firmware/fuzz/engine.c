#include "engine.h"

#include <signal.h>
#include <stdlib.h>

extern uint64_t state_begin[], state_end[];

static const uint8_t *next, *end;

bool has_input_left(void)
{
    return next != end;
}

void choose_bytes(void *bytes, size_t size)
{
    size_t copy_size = size < (size_t)(end - next) ? size : (size_t)(end - next);
    memset(bytes, 0, size);
    memcpy(bytes, next, copy_size);
    next += copy_size;
}

uint32_t choose_word(void)
{
    uint32_t word;
    choose_bytes(&word, sizeof word);
    return word;
}

uint32_t choose_below(uint32_t limit)
{
    uint32_t number = 0;
    choose_bytes(&number, limit > 256 ? 2 : 1);
    return number % limit;
}

bool choose_rare(void)
{
    return choose_below(16) == 15;
}

// Not instrumented, because it also copies the redzones that AddressSanitizer puts between variables.
__attribute__((no_sanitize("address", "undefined"), no_builtin)) static void copy_state(uint64_t *destination,
                                                                                        uint64_t *source)
{
    for (ptrdiff_t i = 0, word_count = state_end - state_begin; i < word_count; i++)
        destination[i] = source[i];
}

// libFuzzer's time limit is wall-clock time, so the test sets a CPU limit. SIGUSR1 makes libFuzzer report and exit.
static void on_cpu_limit(int number)
{
    (void)number;
    raise(SIGUSR1);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    static uint64_t *initial_state;
    if (!initial_state) {
        signal(SIGXCPU, on_cpu_limit);
        initial_state = calloc(state_end - state_begin, sizeof *initial_state);
        copy_state(initial_state, state_begin);
    }
    copy_state(state_begin, initial_state);
    next = input, end = input + size;
    fuzz_one_input();
    return 0;
}
