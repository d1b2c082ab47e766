// The UART that carries the link.
#ifndef HAL_UART_H
#define HAL_UART_H

#include <stddef.h>
#include <stdint.h>

// Reads received bytes without waiting, up to `capacity` (at least 1) or through the first zero. Returns their count.
size_t uart_read(uint8_t *bytes, size_t capacity);
// Waits until the transmit FIFO has space for `size` bytes, which must not exceed one frame, and queues them.
void uart_write(const uint8_t *bytes, size_t size);
uint32_t uart_get_overrun_count(void);

#endif
