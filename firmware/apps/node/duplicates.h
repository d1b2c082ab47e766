// Detects a message that a node retransmits in a later session because its acknowledgement was lost.
#ifndef NODE_DUPLICATES_H
#define NODE_DUPLICATES_H

#include <stdbool.h>
#include <stdint.h>

// Records `id` as that of the last message from the peer with the word-aligned `fingerprint`. Returns true if it
// already was.
bool duplicates_check_and_record(const uint8_t *fingerprint, uint32_t id);

#endif
