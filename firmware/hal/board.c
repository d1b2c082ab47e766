#include "hal/board.h"

#include <generated/csr.h>
#include <generated/soc.h>

const char board_version[] = ECCSOC_VERSION;

void board_show_connected(bool is_connected)
{
    uint32_t other_leds = leds_state_read() & ~(1u << CSR_LEDS_STATE_CONNECTED_OFFSET);
    leds_state_write(other_leds | is_connected << CSR_LEDS_STATE_CONNECTED_OFFSET);
}

void board_show_fault(void)
{
    leds_state_write(leds_state_read() | 1u << CSR_LEDS_STATE_FAULT_OFFSET);
}

__attribute__((used)) void board_halt(void)
{
    board_show_fault();
    __asm__ volatile("csrw mie, zero");
    for (;;)
        __asm__ volatile("wfi");
}
