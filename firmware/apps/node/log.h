// The newest text that the application has logged. Only paired peers can read it.
#ifndef NODE_LOG_H
#define NODE_LOG_H

#include <stddef.h>
#include <stdint.h>

#define LOG_BYTES 2048

void log_write(const void *text, size_t size);
// Adds a line feed unless the log is empty or ends with one.
void log_end_line(void);

// Wipes the log, and restarts it at `position`. A random value prevents a reader's stale position from matching.
void log_start(uint32_t position);
uint32_t log_get_start_position(void);
uint32_t log_get_end_position(void);
// Copies the log from `*position` to its end into `text`, and returns the size. If `*position` is outside the log, it
// is first set to the start position.
size_t log_read(uint8_t text[LOG_BYTES], uint32_t *position);

#endif
