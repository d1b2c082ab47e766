// Test app for the C library. The first byte of a request selects the case.
#include <eccsoc.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int constructed_value, value_at_start;
static volatile int initialised_value = 5;

__attribute__((constructor)) static void construct(void)
{
    constructed_value = 42;
}

void app_start(void)
{
    value_at_start = constructed_value;
}

// Allocates the complete heap, and returns the number of blocks.
static int count_heap_blocks(void)
{
    int block_count = 0;
    for (volatile char *block; (block = malloc(1024)); block_count++)
        block[0] = block[1023] = 1;
    return block_count;
}

size_t app_request(uint8_t *reply, const uint8_t *request, size_t size)
{
    char *text = (char *)reply;
    // After the case's byte come a value of 8 bytes and a format.
    const char *format = (const char *)request + 9;
    union {
        int integer;
        long long long_integer;
        double real;
    } value;
    memcpy(&value, request + 1, sizeof value);
    switch (request[0]) {
    case 'i':
        return snprintf(text, NODE_MESSAGE_BYTES, format, value.integer);
    case 'q':
        return snprintf(text, NODE_MESSAGE_BYTES, format, value.long_integer);
    case 'd':
        return snprintf(text, NODE_MESSAGE_BYTES, format, value.real);
    case 'c':
        return sprintf(text, "%d %d", value_at_start, initialised_value);
    case 'm':
        return sprintf(text, "%.0f", sqrt(value.real));
    case 'e':
        errno = 0;
        strtol("99999999999", NULL, 10);
        return sprintf(text, "%d %d", errno == ERANGE, initialised_value + constructed_value);
    case 'h':
        return sprintf(text, "%d", count_heap_blocks());
    case 'p':
        printf("printf %+d\n", value.integer);
        node_log("node_log %.2d %300s", value.integer, "");
        return 0;
    }
    return 0;
}
