// Stubs of the HAL's counters and stack measurements, for native builds.
#include "hal/stack.h"
#include "hal/timer.h"
#include "hal/uart.h"

uint32_t uart_get_overrun_count(void) { return 0; }
uint32_t timer_get_cycles(void) { return 0; }
uint32_t timer_get_work_cycles(void) { return 0; }
void stack_paint(void) {}
void stack_wipe(void) {}
size_t stack_get_used_bytes(void) { return 0; }
size_t stack_get_size(void) { return 0; }
