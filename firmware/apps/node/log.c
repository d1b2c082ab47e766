#include "apps/node/log.h"

#include "apps/node/ring.h"
#include "crypto/secret.h"

static uint8_t ring[LOG_BYTES] MEMORY_LARGE;
static uint32_t end_position;
static size_t stored_size;

void log_write(const void *text, size_t size)
{
    size_t copy_size = size < sizeof ring ? size : sizeof ring;
    end_position += size;
    ring_write(ring, sizeof ring, end_position - copy_size, (const uint8_t *)text + size - copy_size, copy_size);
    stored_size = stored_size + copy_size < sizeof ring ? stored_size + copy_size : sizeof ring;
}

void log_end_line(void)
{
    if (log_get_start_position() != end_position && ring[(end_position - 1) % sizeof ring] != '\n')
        log_write("\n", 1);
}

void log_start(uint32_t position)
{
    secret_wipe(ring, sizeof ring);
    end_position = position;
    stored_size = 0;
}

uint32_t log_get_start_position(void)
{
    return end_position - stored_size;
}

uint32_t log_get_end_position(void)
{
    return end_position;
}

size_t log_read(uint8_t text[LOG_BYTES], uint32_t *position)
{
    if (end_position - *position > stored_size)
        *position = log_get_start_position();
    ring_read(text, ring, sizeof ring, *position, end_position - *position);
    return end_position - *position;
}
