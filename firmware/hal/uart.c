#include "hal/uart.h"

#include <generated/csr.h>

#include "hal/timer.h"

size_t uart_read(uint8_t *bytes, size_t capacity)
{
    uint8_t *next = bytes, *end = bytes + capacity;
    uint32_t received;
    do {
        received = uart_rx_read();
        if (received & 1u << CSR_UART_RX_EMPTY_OFFSET)
            break;
        *next++ = received;
    } while (received != 0 && next != end);
    return next - bytes;
}

void uart_write(const uint8_t *bytes, size_t size)
{
    if (uart_txfree_read() < size) {
        uint32_t start_cycles = timer_get_cycles();
        while (uart_txfree_read() < size) {}
        timer_record_idle(start_cycles);
    }
    const uint8_t *end = bytes + size;
    // Unrolled, because a taken branch takes as many cycles as writing a byte.
    for (; end - bytes >= 4; bytes += 4) {
        uint8_t a = bytes[0], b = bytes[1], c = bytes[2], d = bytes[3];
        uart_tx_write(a), uart_tx_write(b), uart_tx_write(c), uart_tx_write(d);
    }
    while (bytes != end)
        uart_tx_write(*bytes++);
}

uint32_t uart_get_overrun_count(void)
{
    return uart_overruns_read();
}
