// Test app with one bug for each request. A request is a case's letter, and two 32-bit arguments.
#include <assert.h>
#include <eccsoc.h>
#include <stdio.h>
#include <string.h>

static unsigned request_count;
static volatile bool is_tick_faulty;
static volatile uint32_t *volatile null_pointer;

static __attribute__((noinline)) unsigned recurse(unsigned depth)
{
    volatile uint8_t frame[240];
    frame[0] = depth; // line: recurse
    return depth ? recurse(depth - 1) + frame[0] : 0;
}

// SW0 makes every start fault, and SW1 every tick.
void app_start(void)
{
    if (node_switches() & 1)
        *null_pointer = 1; // line: start
    node_tick_every(100);
}

void app_tick(void)
{
    if (is_tick_faulty || node_switches() & 2)
        *null_pointer = 1;
}

void app_press(unsigned button)
{
    *null_pointer = button;
}

size_t app_request(uint8_t *reply, const uint8_t *request, size_t size)
{ // line: length
    uint32_t arguments[2] = {0};
    memcpy(arguments, request + 1, size - 1);
    uint32_t first = arguments[0], second = arguments[1];
    switch (request[0]) {
    case 'n':
        return sprintf((char *)reply, "%u", ++request_count);
    case 'b':
        return memcpy(reply, (const void *[]){reply, request}, 8), 8;
    case 'r':
        return *(uint32_t *)reply = *(volatile uint32_t *)first, 4; // line: load
    case 'w':
        return *(volatile uint32_t *)first = second, 0; // line: store
    case 'j':
        return ((size_t(*)(uint32_t))first)(second), 0; // line: jump
    case 's':
        return reply[0] = node_send((const void *)first, second), 1; // line: send
    case 'g':
        return node_log("%.4s", (const char *)first), 0;
    case 'c': {
        register uint32_t a0 __asm__("a0") = first, a1 __asm__("a1") = 4, a7 __asm__("a7") = second;
        __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a7) : "memory"); // line: call
        return 0;
    }
    case 'R':
        return recurse(first), 0;
    case 'O':
        return memset(reply, 0, first), 1; // line: overflow
    case 'L':
        return first;
    case 'E':
        for (;;) {} // line: loop
    case 'B':
        for (volatile uint32_t count = first; count; count--) {} // line: busy
        return 0;
    case 'A':
        assert(first); // line: assert
        return 0;
    case 'T':
        __builtin_trap(); // line: trap
    case 'V':
        __asm__ volatile("csrw mtvec, zero"); // line: csr
        return 0;
    case 'M':
        __asm__ volatile("mret"); // line: mret
        return 0;
    case 'P':
        node_send("queued", 6);
        node_set_leds(15);
        printf("unfinished line");
        return *null_pointer;
    case 'K':
        return is_tick_faulty = true, 0;
    }
    return 0;
}
