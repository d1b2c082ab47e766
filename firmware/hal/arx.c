// The driver neither polls nor wipes: the unit stalls a read of the result until it is ready, and then wipes it.
#include "hal/arx.h"

#include <generated/mem.h>

#include "arx_registers.h"
#include "hal/memory.h"

#define STATE ((volatile uint32_t *)(ARX_BASE + ARX_STATE_OFFSET))
#define COMMAND (*(volatile uint32_t *)(ARX_BASE + ARX_COMMAND_OFFSET))

// Word indices in the state.
enum { KEY = 4, COUNTER = 12, NONCE, LAST_BLOCK };

uint32_t *const arx_message = (uint32_t *)(ARX_BASE + ARX_MESSAGE_OFFSET);

// arx_message is not volatile, so compiler barriers keep its stores from moving across the command.
static void run_function(uint32_t function)
{
    __asm__ volatile("" : : : "memory");
    COMMAND = function;
    __asm__ volatile("" : : : "memory");
}

__attribute__((hot, noinline)) void arx_blake2s(uint32_t out[BLAKE2S_WORDS], const uint32_t in[BLAKE2S_WORDS],
                                                uint32_t byte_count, bool is_last)
{
    memory_move_words(STATE, in, BLAKE2S_WORDS);
    STATE[COUNTER] = byte_count;
    STATE[LAST_BLOCK] = -(uint32_t)is_last;
    run_function(ARX_FUNCTION_BLAKE2S);
    memory_move_words(out, STATE, BLAKE2S_WORDS);
}

__attribute__((hot, noinline)) void arx_chacha20(uint32_t stream[ARX_BLOCK_WORDS],
                                                 const uint32_t key[CHACHA20_KEY_WORDS],
                                                 const uint32_t nonce[CHACHA20_NONCE_WORDS], uint32_t counter)
{
    memory_move_words(STATE + KEY, key, CHACHA20_KEY_WORDS);
    STATE[COUNTER] = counter;
    memory_move_words(STATE + NONCE, nonce, CHACHA20_NONCE_WORDS);
    run_function(ARX_FUNCTION_CHACHA20);
    memory_move_words(stream, STATE, ARX_BLOCK_WORDS / 2);
    memory_move_words(stream + ARX_BLOCK_WORDS / 2, STATE + ARX_BLOCK_WORDS / 2, ARX_BLOCK_WORDS / 2);
}
