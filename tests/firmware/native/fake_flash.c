// A fake flash driver, which forwards its operations to flash_model.py.
#include "hal/flash.h"

#include "hal/gpio.h"
#include "hal/timer.h"
#include "pipe.h"

#define ERASE_HOLD_MS 10000

static bool is_erase_requested;

static bool run_operation(uint32_t operation, uint32_t sector, uint32_t index, uint32_t *word)
{
    uint32_t request[] = {operation, sector, index, *word}, response[2];
    pipe_send("flash", 5);
    pipe_send(request, sizeof request);
    pipe_receive_into(response, sizeof response);
    *word = response[1];
    return response[0];
}

bool flash_read(uint32_t *word, unsigned sector, unsigned index)
{
    *word = 0;
    return run_operation(SECURE_FLASH_OPERATION_READ, sector, index, word);
}

bool flash_program(unsigned sector, unsigned index, uint32_t word)
{
    return run_operation(SECURE_FLASH_OPERATION_PROGRAM, sector, index, &word);
}

bool flash_erase(unsigned sector, unsigned index)
{
    return run_operation(SECURE_FLASH_OPERATION_ERASE, sector, index, &(uint32_t){0});
}

bool flash_generate_key(void) { return run_operation(SECURE_FLASH_OPERATION_MAKE_KEY, 0, 0, &(uint32_t){0}); }
bool flash_load_key(unsigned copy) { return run_operation(SECURE_FLASH_OPERATION_LOAD_KEY, 0, copy, &(uint32_t){0}); }
bool flash_copy_key(void) { return run_operation(SECURE_FLASH_OPERATION_COPY_KEY, 0, 0, &(uint32_t){0}); }

flash_check_result flash_check_blank(unsigned sector, unsigned index)
{
    uint32_t is_blank = 0;
    if (!run_operation(SECURE_FLASH_OPERATION_CHECK_BLANK, sector, index, &is_blank))
        return FLASH_FAILED;
    return is_blank ? FLASH_BLANK : FLASH_NOT_BLANK;
}

static void send_lock_state(bool is_locked)
{
    pipe_send("lock", 4);
    pipe_send(&is_locked, 1);
}

void flash_lock_identity(void)
{
    is_erase_requested = false;
    send_lock_state(true);
}

// The node calls this after every wait, which is when the buttons and the time can have changed.
bool flash_is_erase_requested(void)
{
    static enum { RELEASED, COUNTING, COMPLETED } gesture;
    static uint32_t start_ms;
    if ((gpio_read_buttons() & SECURE_FLASH_ERASE_BUTTON_MASK) != SECURE_FLASH_ERASE_BUTTON_MASK) {
        gesture = RELEASED;
    } else if (gesture == RELEASED) {
        gesture = COUNTING, start_ms = timer_get_ms();
    } else if (gesture == COUNTING && timer_get_ms() - start_ms >= ERASE_HOLD_MS) {
        gesture = COMPLETED, is_erase_requested = true;
        send_lock_state(false);
    }
    return is_erase_requested;
}

void flash_seal(void)
{
    pipe_send("seal", 4);
    pipe_send("", 0);
}
