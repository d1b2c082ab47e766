// The buttons, the switches, the user's LEDs and the I2C lines, all of which an app may access.
#ifndef HAL_GPIO_H
#define HAL_GPIO_H

// The mask of BTN0.
#define GPIO_PAIR_BUTTON 1u

// Bit n is BTNn, SWn or LDn. The inputs are not debounced.
unsigned gpio_read_buttons(void);
unsigned gpio_read_switches(void);
void gpio_set_leds(unsigned led_mask);

enum { GPIO_SCL = 1, GPIO_SDA = 2 };
// Pulls the I2C lines in `line_mask` low, and releases the others.
void gpio_pull_i2c_low(unsigned line_mask);
// Returns the mask of the I2C lines that are high.
unsigned gpio_read_i2c(void);

#endif
