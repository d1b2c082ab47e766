// The block functions of BLAKE2s (RFC 7693) and ChaCha20 (RFC 8439), on the SoC's ARX unit. Neither retains any data of
// a block after it returns.
#ifndef HAL_ARX_H
#define HAL_ARX_H

#include <stdbool.h>
#include <stdint.h>

#define ARX_BLOCK_WORDS 16
#define BLAKE2S_WORDS 8
#define CHACHA20_KEY_WORDS 8
#define CHACHA20_NONCE_WORDS 3

// The message block, which is write-only. Both functions leave it zeroed, which pads a short block.
extern uint32_t *const arx_message;

// `byte_count` is the number of bytes hashed, including this block. `out` may equal `in` or arx_message.
void arx_blake2s(uint32_t out[BLAKE2S_WORDS], const uint32_t in[BLAKE2S_WORDS], uint32_t byte_count, bool is_last);

void arx_chacha20(uint32_t stream[ARX_BLOCK_WORDS], const uint32_t key[CHACHA20_KEY_WORDS],
                  const uint32_t nonce[CHACHA20_NONCE_WORDS], uint32_t counter);

#endif
