// Time: the millisecond timer, the cycle counter, sleep and the watchdog.
#ifndef HAL_TIMER_H
#define HAL_TIMER_H

#include <stdint.h>

#define TIMER_NO_TIMEOUT UINT32_MAX

extern const uint32_t timer_cpu_hz;

// Returns the milliseconds since reset, which wrap after 49 days.
uint32_t timer_get_ms(void);
// Sleeps until the UART has a byte, a button or a switch has changed since the last call returned, or `timeout_ms`
// has passed. It may return earlier.
void timer_sleep(uint32_t timeout_ms);
// Makes code in user mode trap once `timeout_ms` has passed. The next timer_sleep cancels this.
void timer_start_watchdog(uint16_t timeout_ms);

// Returns the CPU's cycle count. It wraps, and does not advance while a simulator sleeps.
uint32_t timer_get_cycles(void);
// Returns the cycle count without the cycles that the CPU has spent asleep or waiting for the UART.
uint32_t timer_get_work_cycles(void);
// Excludes the cycles since `start_cycles`, a result of timer_get_cycles, from timer_get_work_cycles.
void timer_record_idle(uint32_t start_cycles);

#endif
