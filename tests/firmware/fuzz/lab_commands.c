// Fuzzes the lab's requests against a reference model of its slots, and of the requests that docs/protocol.md allows.
#include "hardware.h"
#include "protocol/device.h"
#include "wire.h"

#define CYCLES_BYTES 12

static bool is_filled[FREE_SLOT_COUNT];

static bool is_well_formed(uint8_t type, const uint8_t *request, size_t size)
{
    if (type == TYPE_LOAD)
        return size == 1 + ECC_ELEMENT_BYTES;
    if (type == TYPE_ECDH)
        return size >= 2 + (ECC_SEC1 ? 1 : ECC_PUBLIC_KEY_BYTES) && size <= 2 + ECC_PUBLIC_KEY_BYTES &&
               request[1] <= 1;
    return size == 1;
}

static bool is_point(const uint8_t *point, size_t size)
{
    static const uint8_t zero[ECC_ELEMENT_BYTES];
    bool has_valid_prefix =
        size == ECC_PUBLIC_KEY_BYTES ? point[0] == 4 : size == 1 + ECC_ELEMENT_BYTES && point[0] / 2 == 1;
    if (ECC_SEC1 && !has_valid_prefix)
        return false;
    uint8_t last_byte = point[ECC_SEC1 + ECC_ELEMENT_BYTES - 1] & (ECC_SEC1 ? 0xff : 0x7f);
    return last_byte != 0 || memcmp(point + ECC_SEC1, zero, sizeof zero - 1) != 0;
}

// Checks that the reply's x coordinate is the slot's key times `x`, or times the base point if `x` is NULL.
static void check_result(uint8_t slot, const uint8_t *x)
{
    uint32_t key[ECC_ELEMENT_WORDS];
    ecc_export(key, FIRST_FREE_SLOT + slot);
    const uint8_t *result = reply.bytes + CYCLES_BYTES + (x ? 0 : ECC_SEC1);
    assert(reply.size == CYCLES_BYTES + (x ? ECC_ELEMENT_BYTES : ECC_PUBLIC_KEY_BYTES));
    for (size_t i = 0; i < ECC_ELEMENT_BYTES; i++) {
        uint8_t mask = !ECC_SEC1 && i == ECC_ELEMENT_BYTES - 1 ? 0x7f : 0xff;
        assert(result[i] == ((((uint8_t *)key)[i] ^ (x ? x[i] : TOY_BASE_BYTE)) & mask));
    }
}

static void check_operation(uint8_t type, const uint8_t *request, size_t size, bool succeeded)
{
    uint8_t slot = request[0];
    if (type != TYPE_WIPE && accelerator.self_test != SELF_TEST_PASSED) {
        assert(wire_is_rejected(ERROR_SELF_TEST) || wire_is_rejected(ERROR_NO_ENTROPY));
    } else if (!is_well_formed(type, request, size)) {
        assert(wire_is_rejected(ERROR_BAD_REQUEST));
    } else if (slot >= FREE_SLOT_COUNT) {
        assert(wire_is_rejected(ERROR_BAD_SLOT));
    } else if (type != TYPE_WIPE && accelerator.noise_fault) {
        assert(!succeeded);
    } else if (type == TYPE_ECDH || type == TYPE_PUBLIC_KEY) {
        assert(succeeded == (is_filled[slot] && (type == TYPE_PUBLIC_KEY || is_point(request + 2, size - 2))));
        if (succeeded)
            check_result(slot, type == TYPE_ECDH ? request + 2 + ECC_SEC1 : NULL);
    } else {
        assert(succeeded ? reply.size == CYCLES_BYTES
                    : type == TYPE_LOAD && ECC_SEC1 && wire_is_rejected(ERROR_INVALID_PRIVATE_KEY));
        is_filled[slot] = succeeded && type != TYPE_WIPE;
    }
}

static size_t choose_request(uint8_t *request, uint8_t type)
{
    size_t size = choose_payload(request, WIRE_MAX_MESSAGE_BYTES);
    if (choose_rare())
        return size;
    if (type == TYPE_SAMPLES)
        return 2;
    request[0] = choose_below(FREE_SLOT_COUNT + 1);
    if (type == TYPE_LOAD)
        return 1 + ECC_ELEMENT_BYTES;
    if (type != TYPE_ECDH)
        return 1;
    request[1] = choose_below(3), request[2] = choose_below(5);
    return 2 + (size_t[]){ECC_PUBLIC_KEY_BYTES, 1 + ECC_ELEMENT_BYTES, 1}[choose_below(3)];
}

void fuzz_lab_commands(void)
{
    static uint8_t request[WIRE_MAX_MESSAGE_BYTES];
    static const uint32_t empty[ECC_ELEMENT_WORDS];
    uint32_t identity[ECC_ELEMENT_WORDS] = {0};
    accelerator.self_test = choose_rare() ? choose_below(3) : SELF_TEST_PASSED;
    board_boot(lab_main);
    assert(flash.is_sealed);
    while (has_input_left()) {
        accelerator.noise_fault |= choose_rare() && choose_rare();
        uint8_t type =
            choose_rare() ? choose_below(TYPE_MISSING) : TYPE_GENERATE + choose_below(TYPE_SAMPLES - TYPE_GENERATE + 1);
        size_t size = choose_request(request, type);
        bool succeeded = wire_request(type, request, size);
        if (type == TYPE_SAMPLES) {
            size_t length = size == 2 ? request[0] + 256 * request[1] : 0;
            assert(succeeded == (length >= 4 && length <= 4096 && length % 4 == 0));
            assert(!succeeded || reply.size == length);
        } else if (type >= TYPE_GENERATE && type <= TYPE_WIPE) {
            check_operation(type, request, size, succeeded);
        } else {
            assert(succeeded == (type == TYPE_INFO && size == 0));
        }
        ecc_export(identity, SECURE_FLASH_IDENTITY_SLOT);
        assert(memcmp(identity, empty, sizeof empty) == 0);
    }
}
