#include "hal/gpio.h"

#include <generated/csr.h>

unsigned gpio_read_buttons(void)
{
    return pins_controls_in_read() & 15;
}

unsigned gpio_read_switches(void)
{
    return pins_controls_in_read() >> 4;
}

void gpio_set_leds(unsigned led_mask)
{
    pins_led_mask_out_write(led_mask);
}

void gpio_pull_i2c_low(unsigned line_mask)
{
    pins_i2c_drivers_out_write(line_mask);
}

unsigned gpio_read_i2c(void)
{
    return pins_i2c_lines_in_read();
}
