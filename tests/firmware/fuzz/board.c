// The HAL for the fuzzers. The firmware runs as a coroutine, so that a fuzz target is straight-line code.
#include "hal/board.h"
#include "hal/gpio.h"
#include "hal/timer.h"
#include "hal/uart.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "hardware.h"
#include "protocol/link.h"
#include "wire.h"

#define STACK_BYTES (1 << 18)

struct board board;
const uint32_t timer_cpu_hz = 80000000;
const char board_version[] = "fuzz";

static ucontext_t harness, device;
static const uint8_t *input;
static size_t unread_size;
// Allocated in a constructor, which runs before engine.c saves the variables' initial values.
static void *stack;

__attribute__((constructor)) static void allocate_stack(void)
{
    stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void board_boot(int (*firmware)(void))
{
    ASAN_UNPOISON_MEMORY_REGION(stack, STACK_BYTES);
    getcontext(&device);
    device.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&device, (void (*)(void))firmware, 0);
    // Otherwise each context switch would clear AddressSanitizer's redzones in the suspended frames.
    device.uc_stack = (stack_t){0};
    board_feed(NULL, 0);
}

void board_feed(const void *bytes, size_t size)
{
    input = bytes, unread_size = size;
    board.is_firmware_running = true;
    swapcontext(&harness, &device);
    board.is_firmware_running = false;
}

// A payload is part of a larger buffer, whose remainder is poisoned until the firmware has handled the message.
static uint8_t *redzone, *redzone_end;

static void remove_redzone(void)
{
    ASAN_UNPOISON_MEMORY_REGION(redzone, redzone_end - redzone);
    redzone = redzone_end;
}

bool __real_link_poll(message *received);

bool __wrap_link_poll(message *received)
{
    remove_redzone();
    bool has_message = __real_link_poll(received);
    if (has_message && received->payload) {
        redzone = received->payload + received->size;
        redzone_end = __asan_region_is_poisoned(redzone, 2 * WIRE_MAX_MESSAGE_BYTES);
        ASAN_POISON_MEMORY_REGION(redzone, redzone_end - redzone);
    }
    return has_message;
}

// The linker cannot wrap a call within link.c.
void __wrap_link_receive(message *received)
{
    while (!__wrap_link_poll(received))
        link_sleep(TIMER_NO_TIMEOUT);
}

void timer_sleep(uint32_t timeout_ms)
{
    remove_redzone();
    if (unread_size == 0 && timeout_ms > 0)
        swapcontext(&device, &harness);
}

size_t uart_read(uint8_t *bytes, size_t capacity)
{
    assert(capacity > 0);
    size_t count = unread_size < capacity ? unread_size : capacity;
    const uint8_t *zero = count ? memchr(input, 0, count) : NULL;
    if (zero)
        count = zero + 1 - input;
    if (count)
        memcpy(bytes, input, count), input += count, unread_size -= count;
    return count;
}

void uart_write(const uint8_t *bytes, size_t size) { wire_on_device_output(bytes, size); }
void board_show_connected(bool is_on) { board.is_connected = is_on, board.session_count += is_on; }
uint32_t timer_get_ms(void) { return board.milliseconds; }
unsigned gpio_read_buttons(void) { return board.buttons; }
void board_show_fault(void) {}
