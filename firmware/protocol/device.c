#include "protocol/device.h"

#include "crypto/self_test.h"
#include "driver/self_test.h"
#include "hal/board.h"
#include "hal/memory.h"
#include "hal/timer.h"
#include "hal/uart.h"
#include "protocol/noise.h"

// The entropy source's state in INFO.
enum { SOURCE_HEALTHY, SOURCE_UNSEEDED, SOURCE_FAILED };

static wire_app running_app;
static self_test_result self_test;
// Accelerator cycles of the self-test's exchange, and CPU cycles of the complete self-test.
static struct {
    uint32_t exchange, self_test;
} cycles;

bool device_start(wire_app app)
{
    running_app = app;
    // The time to seed the DRBG is excluded from the cycle count. The self-test reports a failure to seed.
    ecc_await_ready();
    uint32_t start_cycles = timer_get_cycles();
    self_test = crypto_self_test() ? ecc_self_test(FIRST_FREE_SLOT, &cycles.exchange) : SELF_TEST_FAILED;
    cycles.self_test = timer_get_cycles() - start_cycles;
    if (self_test != SELF_TEST_PASSED)
        board_show_fault();
    return self_test == SELF_TEST_PASSED;
}

uint8_t *device_write_string(uint8_t *out, const char *text)
{
    uint8_t length = 0;
    for (; length < DEVICE_MAX_STRING_BYTES && text[length] != '\0'; length++)
        out[1 + length] = text[length];
    out[0] = length;
    return out + 1 + length;
}

/* A board's build chooses the accelerator's clock after routing, and overwrites this word of the ROM by its name. */
__attribute__((used, section(".rodata.accelerator_hz"))) const volatile uint32_t device_accelerator_hz = ECC_CLOCK_HZ;

void device_send_info(const message *request)
{
    ecc_errors health = ecc_noise_health();
    if (health)
        board_show_fault();
    struct {
        uint8_t app, self_test, entropy_source, key_slots;
        uint16_t private_key_bytes, public_key_bytes;
        uint32_t cpu_hz, accelerator_hz, corrupt_frames, overruns, rejections, retries;
        uint8_t tail[4 * (1 + DEVICE_MAX_STRING_BYTES) + sizeof cycles + sizeof ECC_PARTITION_NAME];
    } info = {
        .app = running_app,
        .self_test = self_test,
        .entropy_source = health == ECC_ERRORS_NOISE_FAULT ? SOURCE_FAILED : health ? SOURCE_UNSEEDED : SOURCE_HEALTHY,
        .key_slots = FREE_SLOT_COUNT,
        .private_key_bytes = ECC_ELEMENT_BYTES,
        .public_key_bytes = ECC_PUBLIC_KEY_BYTES,
        .cpu_hz = timer_cpu_hz,
        .accelerator_hz = device_accelerator_hz,
        .corrupt_frames = link_counts.corrupt_frames,
        .overruns = uart_get_overrun_count(),
        .rejections = link_counts.rejections,
        .retries = link_counts.retries,
    };
    uint8_t *end = device_write_string(info.tail, board_version);
    end = device_write_string(end, ECC_DESIGN_NAME);
    end = device_write_string(end, ECC_CURVE_NAME);
    end = device_write_string(end, NOISE_PROTOCOL_NAME);
    memcpy(end, &cycles, sizeof cycles);
    end = device_write_string(end + sizeof cycles, ECC_PARTITION_NAME);
    link_reply_unstored(request, &info, end - (uint8_t *)&info);
}

bool device_check_self_test(const message *request)
{
    if (self_test != SELF_TEST_PASSED)
        link_reject(request, self_test == SELF_TEST_FAILED ? ERROR_SELF_TEST : ERROR_NO_ENTROPY, 0);
    return self_test == SELF_TEST_PASSED;
}

void device_reject(const message *request, ecc_errors errors)
{
    if (ECC_REFUSALS(errors)) {
        link_reject(request, ERROR_INVALID_PUBLIC_KEY, ECC_REFUSALS(errors));
    } else if (errors == ECC_ERRORS_BAD_KEY) {
        link_reject(request, ERROR_INVALID_PRIVATE_KEY, 0);
    } else if (errors == ECC_ERRORS_EMPTY_SLOT) {
        link_reject(request, ERROR_EMPTY_SLOT, 0);
    } else {
        bool lacks_entropy = errors & (ECC_ERRORS_UNSEEDED | ECC_ERRORS_NOISE_FAULT);
        board_show_fault();
        link_reject(request, lacks_entropy ? ERROR_NO_ENTROPY : ERROR_ACCELERATOR, 0);
    }
}
