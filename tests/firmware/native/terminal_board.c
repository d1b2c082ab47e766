// A native HAL for the `software` partition. Its UART is standard input and output, and its DRBG is rand().
#include <generated/mem.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "ecc_registers.h"
#include "hal/board.h"
#include "hal/timer.h"
#include "hal/uart.h"

const uint32_t timer_cpu_hz = 80000000;
const char board_version[] = "native";

uintptr_t access_accelerator(void)
{
    static uint32_t registers[1024];
    registers[ECC_STATUS_OFFSET / 4] = ECC_STATUS_SEEDED;
    registers[ECC_RANDOM_OFFSET / 4] = (uint32_t)rand() << 16 ^ rand();
    return (uintptr_t)registers;
}

static bool wait_for_byte(int timeout_ms)
{
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, timeout_ms) > 0;
}

size_t uart_read(uint8_t *bytes, size_t capacity)
{
    (void)capacity;
    if (!wait_for_byte(0))
        return 0;
    if (read(STDIN_FILENO, bytes, 1) != 1)
        exit(EXIT_SUCCESS);
    return 1;
}

void uart_write(const uint8_t *bytes, size_t size)
{
    if (write(STDOUT_FILENO, bytes, size) != (ssize_t)size)
        abort();
}

void timer_sleep(uint32_t timeout_ms) { wait_for_byte((int32_t)timeout_ms); }
uint32_t timer_get_ms(void) { return 0; }
void board_show_fault(void) {}
void flash_seal(void) {}
