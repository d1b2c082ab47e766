// Copying to and from a circular buffer. `capacity` is a power of two, so positions may wrap. size <= capacity.
#ifndef NODE_RING_H
#define NODE_RING_H

#include "hal/memory.h"

static inline size_t ring_clamp_to_end(size_t capacity, uint32_t position, size_t size)
{
    size_t contiguous_size = capacity - position % capacity;
    return size < contiguous_size ? size : contiguous_size;
}

static inline void ring_write(uint8_t *ring, size_t capacity, uint32_t position, const uint8_t *bytes, size_t size)
{
    size_t first_size = ring_clamp_to_end(capacity, position, size);
    memcpy(ring + position % capacity, bytes, first_size);
    memcpy(ring, bytes + first_size, size - first_size);
}

static inline void ring_read(uint8_t *bytes, const uint8_t *ring, size_t capacity, uint32_t position, size_t size)
{
    size_t first_size = ring_clamp_to_end(capacity, position, size);
    memcpy(bytes, ring + position % capacity, first_size);
    memcpy(bytes + first_size, ring, size - first_size);
}

#endif
