#include "hal/timer.h"

#include <generated/csr.h>
#include <generated/soc.h>

#define MACHINE_EXTERNAL_INTERRUPT (1u << 11)
// VexRiscv's custom CSR that masks its external interrupts.
#define INTERRUPT_MASK "0xbc0"

const uint32_t timer_cpu_hz = CONFIG_CLOCK_FREQUENCY;

static uint32_t idle_cycles;

uint32_t timer_get_ms(void)
{
    return timer_now_read();
}

static void enable_interrupts(uint32_t interrupt_mask)
{
    __asm__ volatile("csrw " INTERRUPT_MASK ", %0" : : "r"(interrupt_mask));
    __asm__ volatile("csrw mie, %0" : : "r"(MACHINE_EXTERNAL_INTERRUPT));
}

void timer_start_watchdog(uint16_t timeout_ms)
{
    timer_alarm_write(timeout_ms);
    enable_interrupts(1u << TIMER_INTERRUPT);
}

void timer_sleep(uint32_t timeout_ms)
{
    uint32_t start_cycles = timer_get_cycles(), interrupt_mask = 1u << UART_INTERRUPT | 1u << PINS_INTERRUPT;
    if (timeout_ms == TIMER_NO_TIMEOUT) {
        timer_alarm_write(0);
    } else {
        timer_alarm_write(timeout_ms < UINT16_MAX ? timeout_ms : UINT16_MAX);
        interrupt_mask |= 1u << TIMER_INTERRUPT;
    }
    enable_interrupts(interrupt_mask);
    __asm__ volatile("wfi");
    pins_irq_clear_write(1);
    timer_record_idle(start_cycles);
}

uint32_t timer_get_cycles(void)
{
    uint32_t cycles;
    __asm__ volatile("rdcycle %0" : "=r"(cycles) : : "memory");
    return cycles;
}

uint32_t timer_get_work_cycles(void)
{
    return timer_get_cycles() - idle_cycles;
}

void timer_record_idle(uint32_t start_cycles)
{
    idle_cycles += timer_get_cycles() - start_cycles;
}
