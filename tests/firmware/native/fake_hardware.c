// A fake HAL and accelerator driver. Each call goes to the `_on_` method of that name in native_program.py.
#include <assert.h>
#include <stdlib.h>

#include "driver/ecc.h"
#include "hal/board.h"
#include "hal/gpio.h"
#include "hal/memory.h"
#include "hal/timer.h"
#include "hal/uart.h"
#include "pipe.h"

#define CALL(name, bytes, size) (pipe_send(name, sizeof name - 1), pipe_send(bytes, size))

const uint32_t timer_cpu_hz = 80000000;
const char board_version[] = "native";

static blob input;
static size_t input_offset;
static uint32_t now_ms, buttons;
static bool is_busy;
static uint32_t shared_secret[ECC_ELEMENT_WORDS];
static ecc_errors shared_errors;

size_t uart_read(uint8_t *bytes, size_t capacity)
{
    size_t count = 0;
    assert(capacity > 0);
    while (count < capacity && input_offset < input.size && (bytes[count++] = input.bytes[input_offset++]) != 0) {}
    return count;
}

void uart_write(const uint8_t *bytes, size_t size)
{
    CALL("write", bytes, size);
}

void timer_sleep(uint32_t timeout_ms)
{
    assert(!is_busy);
    if (input_offset < input.size || timeout_ms == 0)
        return;
    CALL("sleep", &timeout_ms, sizeof timeout_ms);
    free(input.bytes);
    input = pipe_receive();
    input_offset = 0;
    now_ms += pipe_receive_number();
    buttons = pipe_receive_number();
}

uint32_t timer_get_ms(void) { return now_ms; }
unsigned gpio_read_buttons(void) { return buttons; }
void board_show_connected(bool is_connected) { CALL("connected", &is_connected, 1); }
void board_show_fault(void) { CALL("fault", "", 0); }

static ecc_errors receive_result(uint32_t *words, size_t count)
{
    assert(!is_busy);
    pipe_receive_into(words, 4 * count);
    return pipe_receive_number();
}

ecc_errors ecc_noise_health(void)
{
    CALL("health", "", 0);
    return pipe_receive_number();
}

ecc_errors ecc_await_ready(void) { return ecc_noise_health(); }
uint32_t ecc_cycles(void) { return 0; }
uint32_t ecc_ladder_cycles(void) { return 0; }

ecc_errors ecc_generate(uint32_t public_key[ECC_PUBLIC_KEY_WORDS], uint8_t slot)
{
    CALL("generate", &slot, 1);
    return receive_result(public_key, ECC_PUBLIC_KEY_WORDS);
}

ecc_errors ecc_public_key(uint32_t public_key[ECC_PUBLIC_KEY_WORDS], uint8_t slot)
{
    CALL("public_key", &slot, 1);
    return receive_result(public_key, ECC_PUBLIC_KEY_WORDS);
}

ecc_errors ecc_load(uint8_t slot, const uint32_t private_key[ECC_ELEMENT_WORDS])
{
    assert(!is_busy);
    CALL("load", &slot, 1);
    pipe_send(private_key, ECC_ELEMENT_BYTES);
    return 0;
}

ecc_errors ecc_wipe(uint8_t slot)
{
    assert(!is_busy);
    CALL("wipe", &slot, 1);
    return 0;
}

void ecc_exchange_start(uint8_t slot, const uint32_t peer[ECC_PUBLIC_KEY_WORDS])
{
    CALL("exchange", &slot, 1);
    pipe_send(peer, ECC_PUBLIC_KEY_BYTES);
    shared_errors = receive_result(shared_secret, ECC_ELEMENT_WORDS);
    is_busy = true;
}

ecc_errors ecc_exchange_finish(uint32_t secret[ECC_ELEMENT_WORDS])
{
    assert(is_busy);
    is_busy = false;
    memcpy(secret, shared_secret, sizeof shared_secret);
    memset(shared_secret, 0, sizeof shared_secret);
    return shared_errors;
}

ecc_errors ecc_exchange(uint32_t secret[ECC_ELEMENT_WORDS], uint8_t slot, const uint32_t *peer, size_t size,
                        bool cofactor)
{
    (void)cofactor;
    assert(size == ECC_PUBLIC_KEY_BYTES);
    ecc_exchange_start(slot, peer);
    return ecc_exchange_finish(secret);
}

ecc_errors ecc_read_noise(uint8_t *samples, size_t size)
{
    for (size_t i = 0; i < size; i++)
        samples[i] = i;
    return 0;
}
