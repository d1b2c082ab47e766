// A thermometer on a Pmod TMP2, which also takes commands for its LEDs. It logs a reading each second.
//
//   temperature       replies with degrees Celsius, such as -3.125
//   led N on|off      switches LD0 to LD3, and replies "ok"
//
// Any other reply begins with "error: ".
#include <eccsoc.h>
#include <stdio.h>
#include <string.h>

// The ADT7420's address with jumpers JP1 and JP2 open, and its registers.
#define SENSOR_ADDRESS 0x4b
enum { TEMPERATURE_REGISTER = 0x00, CONFIGURATION_REGISTER = 0x03 };
#define RESOLUTION_16_BITS 0x80
#define STEPS_PER_DEGREE 128

static unsigned led_mask;

static void read_sensor(char *text, size_t capacity)
{
    static const uint8_t setup[] = {CONFIGURATION_REGISTER, RESOLUTION_16_BITS}, first_register = TEMPERATURE_REGISTER;
    uint8_t bytes[2];
    // The sensor is configured before every reading, because the Pmod may have been connected since the last one.
    if (!node_i2c(SENSOR_ADDRESS, setup, sizeof setup, NULL, 0) ||
        !node_i2c(SENSOR_ADDRESS, &first_register, 1, bytes, sizeof bytes)) {
        snprintf(text, capacity, "error: no Pmod TMP2 responds on JA");
        return;
    }
    int steps = (int16_t)(bytes[0] << 8 | bytes[1]);
    int thousandths = ((steps < 0 ? -steps : steps) * 1000 + STEPS_PER_DEGREE / 2) / STEPS_PER_DEGREE;
    snprintf(text, capacity, "%s%d.%03d", steps < 0 ? "-" : "", thousandths / 1000, thousandths % 1000);
}

void app_start(void)
{
    // The sensor reads 0 until its first conversion ends, 6 ms after power-on.
    while (node_milliseconds() < 8) {}
}

void app_tick(void)
{
    char reading[40];
    read_sensor(reading, sizeof reading);
    node_log("temperature %s", reading);
}

static bool run_led_command(const char *command)
{
    if (strncmp(command, "led ", 4) != 0 || command[4] < '0' || command[4] > '3')
        return false;
    unsigned led_bit = 1u << (command[4] - '0');
    if (strcmp(command + 5, " on") == 0)
        led_mask |= led_bit;
    else if (strcmp(command + 5, " off") == 0)
        led_mask &= ~led_bit;
    else
        return false;
    node_set_leds(led_mask);
    return true;
}

size_t app_request(uint8_t *reply, const uint8_t *request, size_t size)
{
    char command[16], *reply_text = (char *)reply;
    // A request is not null-terminated, and one from a pipe ends with a line feed.
    while (size > 0 && request[size - 1] <= ' ')
        size--;
    snprintf(command, sizeof command, "%.*s", (int)size, request);
    if (strcmp(command, "temperature") == 0)
        read_sensor(reply_text, NODE_MESSAGE_BYTES);
    else
        strcpy(reply_text, run_led_command(command) ? "ok" : "error: try temperature, or led 0 on");
    return strlen(reply_text);
}
