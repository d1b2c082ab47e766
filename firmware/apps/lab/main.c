// The lab app: runs single accelerator commands on keys that the host supplies, and reports their cycle counts.
#include "crypto/secret.h"
#include "hal/flash.h"
#include "hal/timer.h"
#include "protocol/device.h"

// The request of a key operation begins with the slot. ECDH's continues with a byte of flags and the peer's key.
#define SLOT_BYTES 1
#define ECDH_HEADER_BYTES (SLOT_BYTES + 1)
#define FLAG_COFACTOR 0x01
// SEC 1's shortest encoding is the single byte of the point at infinity.
#define MIN_POINT_BYTES (ECC_SEC1 ? 1 : ECC_PUBLIC_KEY_BYTES)

static struct {
    uint32_t cycles, ladder_cycles, cpu_cycles;
    uint32_t result[ECC_PUBLIC_KEY_WORDS];
} reply;

// Evaluates the driver's `call`, and stores its CPU cycles in the reply. Cache misses before the call are excluded.
#define MEASURE_CYCLES(call)                                                                                           \
    ({                                                                                                                 \
        uint32_t start_cycles = timer_get_cycles();                                                                    \
        ecc_errors call_errors = (call);                                                                               \
        reply.cpu_cycles = timer_get_cycles() - start_cycles;                                                          \
        call_errors;                                                                                                   \
    })

// Sets `*slot` to the accelerator's slot that `request` names, and clears the stored reply. If there is no such slot,
// rejects `request` and returns false.
static bool begin_operation(const message *request, uint8_t *slot)
{
    if (request->payload[0] >= FREE_SLOT_COUNT) {
        link_reject(request, ERROR_BAD_SLOT, 0);
        return false;
    }
    *slot = FIRST_FREE_SLOT + request->payload[0];
    link_clear_slot(LINK_SLOT_OTHER);
    secret_wipe(reply.result, sizeof reply.result);
    return true;
}

// Replies with the cycle counts and `result_size` bytes of the result, or rejects `request` with `errors`.
static void end_operation(const message *request, ecc_errors errors, size_t result_size)
{
    reply.cycles = ecc_cycles();
    reply.ladder_cycles = ecc_ladder_cycles();
    if (errors)
        device_reject(request, errors);
    else
        link_reply(LINK_SLOT_OTHER, request, &reply, sizeof reply - sizeof reply.result + result_size);
}

static void handle_generate(const message *request)
{
    uint8_t slot;
    if (begin_operation(request, &slot))
        end_operation(request, MEASURE_CYCLES(ecc_generate(reply.result, slot)), 0);
}

static void handle_load(const message *request)
{
    uint8_t slot;
    if (!begin_operation(request, &slot))
        return;
    uint32_t private_key[ECC_ELEMENT_WORDS];
    memcpy(private_key, request->payload + SLOT_BYTES, ECC_ELEMENT_BYTES);
    ecc_errors errors = MEASURE_CYCLES(ecc_load(slot, private_key));
    secret_wipe(private_key, sizeof private_key);
    end_operation(request, errors, 0);
}

static void handle_public_key(const message *request)
{
    uint8_t slot;
    if (begin_operation(request, &slot))
        end_operation(request, MEASURE_CYCLES(ecc_public_key(reply.result, slot)), ECC_PUBLIC_KEY_BYTES);
}

static void handle_ecdh(const message *request)
{
    uint8_t slot, flags = request->payload[SLOT_BYTES];
    if (flags & ~FLAG_COFACTOR) {
        link_reject(request, ERROR_BAD_REQUEST, 0);
        return;
    }
    if (!begin_operation(request, &slot))
        return;
    uint32_t peer_key[ECC_PUBLIC_KEY_WORDS];
    size_t size = request->size - ECDH_HEADER_BYTES;
    memcpy(peer_key, request->payload + ECDH_HEADER_BYTES, size);
    ecc_errors errors = MEASURE_CYCLES(ecc_exchange(reply.result, slot, peer_key, size, flags & FLAG_COFACTOR));
    end_operation(request, errors, ECC_ELEMENT_BYTES);
}

static void handle_wipe(const message *request)
{
    uint8_t slot;
    if (begin_operation(request, &slot))
        end_operation(request, MEASURE_CYCLES(ecc_wipe(slot)), 0);
}

static void handle_samples(const message *request)
{
    static _Alignas(4) uint8_t samples[WIRE_MAX_SAMPLE_BYTES] MEMORY_LARGE;
    size_t size = request->payload[0] | request->payload[1] << 8;
    if (size == 0 || size % 4 != 0 || size > sizeof samples) {
        link_reject(request, ERROR_BAD_REQUEST, 0);
        return;
    }
    link_clear_slot(LINK_SLOT_OTHER);
    ecc_errors errors = ecc_read_noise(samples, size);
    if (errors)
        device_reject(request, errors);
    else
        link_reply(LINK_SLOT_OTHER, request, samples, size);
}

typedef struct {
    uint8_t type;
    // PERMISSION_SELF_TESTED requires that the power-on self-test has passed.
    enum { PERMISSION_PUBLIC, PERMISSION_SELF_TESTED } permission;
    void (*handle)(const message *request);
    // The valid range of the payload's size.
    uint16_t min_size, max_size;
} request_entry;

static const request_entry entries[] = {
    {TYPE_INFO, PERMISSION_PUBLIC, device_send_info, 0, 0},
    {TYPE_GENERATE, PERMISSION_SELF_TESTED, handle_generate, SLOT_BYTES, SLOT_BYTES},
    {TYPE_LOAD, PERMISSION_SELF_TESTED, handle_load, SLOT_BYTES + ECC_ELEMENT_BYTES, SLOT_BYTES + ECC_ELEMENT_BYTES},
    {TYPE_PUBLIC_KEY, PERMISSION_SELF_TESTED, handle_public_key, SLOT_BYTES, SLOT_BYTES},
    {TYPE_ECDH, PERMISSION_SELF_TESTED, handle_ecdh, ECDH_HEADER_BYTES + MIN_POINT_BYTES,
     ECDH_HEADER_BYTES + ECC_PUBLIC_KEY_BYTES},
    {TYPE_WIPE, PERMISSION_PUBLIC, handle_wipe, SLOT_BYTES, SLOT_BYTES},
    {TYPE_SAMPLES, PERMISSION_PUBLIC, handle_samples, sizeof(uint16_t), sizeof(uint16_t)},
};

static void dispatch_request(const message *request)
{
    const request_entry *entry = entries;
    while (entry->type != request->type) {
        if (++entry == entries + sizeof entries / sizeof *entries) {
            link_reject(request, ERROR_UNKNOWN_TYPE, APP_LAB);
            return;
        }
    }
    if (entry->permission == PERMISSION_SELF_TESTED && !device_check_self_test(request))
        return;
    if (request->size < entry->min_size || request->size > entry->max_size)
        link_reject(request, ERROR_BAD_REQUEST, 0);
    else
        entry->handle(request);
}

int main(void)
{
    // Seal the flash before any input is read, so that a bug in this app cannot reach a node's identity.
    flash_seal();
    device_start(APP_LAB);
    for (;;) {
        message request;
        link_receive(&request);
        dispatch_request(&request);
        // The payload holds a private key, even if the request was rejected.
        if (request.type == TYPE_LOAD)
            secret_wipe(request.payload, request.size);
    }
}
