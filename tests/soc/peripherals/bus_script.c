// Firmware that executes a test's list of bus accesses back to back, as a malicious program could.
#include "hal/timer.h"
#include "hal/uart.h"

enum { READ, WRITE, WAIT_UNTIL_CLEAR };

static void receive_bytes(void *buffer, size_t size)
{
    for (size_t offset = 0; offset < size;) {
        timer_sleep(TIMER_NO_TIMEOUT);
        offset += uart_read((uint8_t *)buffer + offset, size - offset);
    }
}

int main(void)
{
    static struct {
        uint32_t kind;
        volatile uint32_t *address;
        uint32_t word;
    } steps[1024];
    for (;;) {
        uint32_t count;
        receive_bytes(&count, sizeof count);
        receive_bytes(steps, count * sizeof *steps);
        for (uint32_t i = 0; i < count; i++) {
            if (steps[i].kind == READ)
                steps[i].word = *steps[i].address;
            else if (steps[i].kind == WRITE)
                *steps[i].address = steps[i].word;
            else
                while (*steps[i].address & steps[i].word) {}
        }
        for (uint32_t i = 0; i < count; i++)
            uart_write((const uint8_t *)&steps[i].word, sizeof steps[i].word);
    }
}
