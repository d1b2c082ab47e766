#include "steps.h"

#include "crypto/secret.h"
#include "hal/timer.h"
#include "protocol/noise.h"
#include "storage/storage.h"

static noise_key identity = {.slot = 1}, ephemeral = {.slot = 2};

static bool use_key(const secret_inputs *inputs)
{
    static const uint32_t peer[] = ECC_SELF_TEST_PEER;
    uint32_t shared[ECC_ELEMENT_WORDS];
    return !ecc_load(identity.slot, inputs->key) && !ecc_public_key(identity.public_key, identity.slot) &&
           !ecc_exchange(shared, identity.slot, peer, ECC_PUBLIC_KEY_BYTES, true);
}

// The first call generates and stores an identity, and the second reads and verifies it.
static bool open_storage(const secret_inputs *inputs)
{
    (void)inputs;
    uint32_t public_key[ECC_PUBLIC_KEY_WORDS];
    return storage_open(public_key) == STORAGE_OK && storage_open(public_key) == STORAGE_OK;
}

static noise_session sessions[2];

// Runs both roles, with the same keys.
static bool run_handshake(const secret_inputs *inputs)
{
    (void)inputs;
    static noise_handshake initiator, responder;
    static _Alignas(4) uint8_t message[NOISE_MESSAGE_2_BYTES];
    noise_initial_state initial_state;
    if (ecc_generate(ephemeral.public_key, ephemeral.slot))
        return false;
    SECRET_DECLASSIFY(ephemeral.public_key, sizeof ephemeral.public_key);
    noise_prepare(&initial_state, "", 0);
    noise_start(&initiator, &initial_state, &identity, &ephemeral);
    noise_start(&responder, &initial_state, &identity, &ephemeral);
    noise_write_1(&initiator, message, NOISE_MESSAGE_1_BYTES);
    noise_read_1(&responder, message, NOISE_MESSAGE_1_BYTES);
    bool succeeded = noise_write_2(&responder, message, NOISE_MESSAGE_2_BYTES) &&
                noise_read_2(&initiator, message, NOISE_MESSAGE_2_BYTES) &&
                noise_write_3(&initiator, message, NOISE_MESSAGE_3_BYTES) &&
                noise_read_3(&responder, message, NOISE_MESSAGE_3_BYTES);
    noise_split(&sessions[0], &initiator, true);
    noise_split(&sessions[1], &responder, false);
    return succeeded;
}

static bool transfer_messages(const secret_inputs *inputs)
{
    static _Alignas(4) uint8_t message[sizeof inputs->text + AEAD_TAG_BYTES], forged[sizeof message];
    memcpy(message, inputs->text, sizeof inputs->text);
    noise_seal(message, sizeof inputs->text, &sessions[0], 1, 0);
    memcpy(forged, message, sizeof message);
    for (size_t i = 0; i < AEAD_TAG_BYTES; i++)
        forged[sizeof inputs->text + i] ^= inputs->tag_difference[i];
    return !noise_open(forged, sizeof forged, &sessions[1], 1, 0) &&
           noise_open(message, sizeof message, &sessions[1], 1, 0);
}

bool run_steps(const secret_inputs *inputs)
{
    static bool (*const steps[])(const secret_inputs *) = {use_key, open_storage, run_handshake, transfer_messages};
    bool succeeded = !ecc_await_ready();
    for (size_t i = 0; succeeded && i < STEP_COUNT; i++) {
        succeeded = steps[i](inputs);
        timer_get_cycles();
    }
    return succeeded;
}
