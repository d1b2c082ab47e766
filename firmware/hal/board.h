// The firmware's version, the status LEDs, and halting.
#ifndef HAL_BOARD_H
#define HAL_BOARD_H

#include <stdbool.h>

extern const char board_version[];

void board_show_connected(bool is_connected);
void board_show_fault(void);

// Turns on the fault LED and stops the CPU. A trap in machine mode ends here.
_Noreturn void board_halt(void);

#endif
