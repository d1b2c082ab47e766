// A bit-banged I2C controller for a single-controller bus, in standard mode. The timing and the bus clear procedure are
// those of NXP's UM10204.
#include "hal/gpio.h"
#include "hal/timer.h"
#include "include/eccsoc.h"

// 5 us covers each of the mode's setup, hold and pulse times.
#define HALF_BIT_CYCLES (timer_cpu_hz / 200000)
// SMBus's limit on how long a device may hold the clock low.
#define STRETCH_CYCLES (timer_cpu_hz / 40)

static bool is_stuck;

static void wait_cycles(uint32_t cycles)
{
    for (uint32_t start = timer_get_cycles(); timer_get_cycles() - start < cycles;) {}
}

// Releases the lines in `high_mask` and pulls the others low. Waits for any clock stretching, and then for `cycles`.
static void set_lines(unsigned high_mask, uint32_t cycles)
{
    gpio_pull_i2c_low(~high_mask);
    for (uint32_t start = timer_get_cycles(); high_mask & GPIO_SCL & ~gpio_read_i2c() && !is_stuck;)
        is_stuck = timer_get_cycles() - start > STRETCH_CYCLES;
    wait_cycles(cycles);
}

// Transfers one bit, and returns SDA's level. SCL is low before and after, and SDA changes only after a hold time.
static bool clock_bit(bool bit)
{
    unsigned data = bit ? GPIO_SDA : 0;
    set_lines(data, HALF_BIT_CYCLES * 3 / 4);
    set_lines(data | GPIO_SCL, HALF_BIT_CYCLES);
    bool sampled_bit = gpio_read_i2c() & GPIO_SDA;
    set_lines(data, HALF_BIT_CYCLES / 4);
    return sampled_bit;
}

static uint8_t clock_byte(uint8_t byte)
{
    for (int bit_count = 8; bit_count--;)
        byte = byte << 1 | clock_bit(byte & 0x80);
    return byte;
}

static bool write_byte(uint8_t byte)
{
    // The byte reads back unchanged unless SDA is stuck low, which would otherwise look like an acknowledgement.
    return clock_byte(byte) == byte && !clock_bit(1) && !is_stuck;
}

static bool send_start(unsigned address, bool is_read)
{
    set_lines(GPIO_SDA | (gpio_read_i2c() & GPIO_SCL), HALF_BIT_CYCLES);
    set_lines(GPIO_SDA | GPIO_SCL, HALF_BIT_CYCLES);
    // A reset of the SoC may have left a device in the middle of a byte. Nine clocks end that.
    for (int clock_count = 9; clock_count-- && !(gpio_read_i2c() & GPIO_SDA);) {
        set_lines(GPIO_SDA, HALF_BIT_CYCLES);
        set_lines(GPIO_SDA | GPIO_SCL, HALF_BIT_CYCLES);
    }
    set_lines(GPIO_SCL, HALF_BIT_CYCLES);
    set_lines(0, HALF_BIT_CYCLES / 4);
    return write_byte(address << 1 | is_read);
}

static void send_stop(void)
{
    set_lines(0, HALF_BIT_CYCLES);
    set_lines(GPIO_SCL, HALF_BIT_CYCLES);
    set_lines(GPIO_SCL | GPIO_SDA, 0);
}

bool node_i2c(unsigned address, const void *out, size_t out_size, void *in, size_t in_size)
{
    if (address > 0x7f)
        return false;
    is_stuck = false;
    bool is_ok = (in_size && !out_size) || send_start(address, false);
    for (size_t i = 0; is_ok && i < out_size; i++)
        is_ok = write_byte(((const uint8_t *)out)[i]);
    is_ok = is_ok && (!in_size || send_start(address, true));
    for (size_t i = 0; is_ok && i < in_size; i++) {
        ((uint8_t *)in)[i] = clock_byte(0xff);
        clock_bit(i + 1 == in_size);
    }
    send_stop();
    return is_ok && !is_stuck;
}
