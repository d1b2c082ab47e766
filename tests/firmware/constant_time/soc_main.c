// The secrets follow the image in the ROM, so every run has the same code at the same addresses.
#include "hal/board.h"
#include "hal/uart.h"
#include "steps.h"

extern const uint8_t data_image[], data_start[], data_end[];

int main(void)
{
    uint8_t succeeded = run_steps((const secret_inputs *)(data_image + (data_end - data_start)));
    uart_write(&succeeded, 1);
    board_halt();
}
