#include "apps/node/trust.h"

#include "hal/board.h"
#include "hal/flash.h"
#include "hal/gpio.h"
#include "hal/memory.h"

// The hardware raises no interrupt at the end of the erase gesture, so the node polls while the buttons are down.
#define ERASE_POLL_PERIOD_MS 100

noise_key trust_identity = {.slot = SECURE_FLASH_IDENTITY_SLOT};

// A press of the pairing button admits one peer, and none once it has been part of the erase gesture.
static enum { BUTTON_RELEASED, BUTTON_PRESSED, BUTTON_CONSUMED } pair_button;
static bool can_generate_key;

void trust_start(bool self_test_passed)
{
    can_generate_key = self_test_passed;
    if (!self_test_passed)
        flash_lock_identity();
    else if (storage_open(trust_identity.public_key) != STORAGE_OK)
        board_show_fault();
}

void trust_reset(void)
{
    if (storage_reset(trust_identity.public_key) != STORAGE_OK)
        board_show_fault();
}

void trust_identify(trust_peer *peer, const uint32_t public_key[ECC_PUBLIC_KEY_WORDS])
{
    uint32_t digest[BLAKE2S_WORDS];
    blake2s(digest, public_key, ECC_PUBLIC_KEY_BYTES);
    memcpy(peer->fingerprint, digest, sizeof peer->fingerprint);
    peer->is_paired = peers_contain(peer->fingerprint);
}

bool trust_is_pairing_open(void)
{
    return storage_get_state() == STORAGE_OK && (peers_has_never_paired() || pair_button == BUTTON_PRESSED);
}

bool trust_admit(trust_peer *peer, wire_intent intent, const message *request)
{
    // The last peer can only have removed itself. It may pair again, because no peer remains to allow another.
    bool may_pair_without_button = peers_has_never_paired() || peers_is_tombstone(peer->fingerprint);
    bool is_pairing =
        intent == INTENT_PAIR && (peer->is_paired || may_pair_without_button || pair_button == BUTTON_PRESSED);
    if (!is_pairing) {
        bool is_admitted = peer->is_paired || (intent == INTENT_GUEST && peers_has_never_paired());
        if (!is_admitted)
            link_reject(request, ERROR_UNKNOWN_PEER, may_pair_without_button);
        return is_admitted;
    }
    // The press is consumed even if the peer was already paired, because its user sees the same success.
    if (pair_button == BUTTON_PRESSED)
        pair_button = BUTTON_CONSUMED;
    storage_state state = peers_add(peer->fingerprint);
    if (state != STORAGE_OK)
        link_reject(request, ERROR_STORAGE, state);
    return peer->is_paired = state == STORAGE_OK;
}

bool trust_poll_buttons(uint32_t *max_sleep_ms)
{
    unsigned buttons = gpio_read_buttons();
    if ((buttons & SECURE_FLASH_ERASE_BUTTON_MASK) == SECURE_FLASH_ERASE_BUTTON_MASK) {
        pair_button = BUTTON_CONSUMED;
        if (*max_sleep_ms > ERASE_POLL_PERIOD_MS)
            *max_sleep_ms = ERASE_POLL_PERIOD_MS;
    } else if (!(buttons & GPIO_PAIR_BUTTON)) {
        pair_button = BUTTON_RELEASED;
    } else if (pair_button == BUTTON_RELEASED) {
        pair_button = BUTTON_PRESSED;
    }
    if (!flash_is_erase_requested())
        return false;
    if (!can_generate_key)
        flash_lock_identity();
    return can_generate_key;
}
