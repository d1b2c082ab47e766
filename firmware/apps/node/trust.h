// The node's identity, its policy for admitting peers, and the buttons that pair and erase.
#ifndef NODE_TRUST_H
#define NODE_TRUST_H

#include "protocol/link.h"
#include "protocol/noise.h"
#include "storage/peers.h"
#include "storage/storage.h"

typedef struct {
    _Alignas(4) uint8_t fingerprint[WIRE_FINGERPRINT_BYTES];
    // If false, the peer is a guest of a node that has never paired, and cannot reach the application.
    bool is_paired;
} trust_peer;

// Valid only while storage_get_state() is STORAGE_OK.
extern noise_key trust_identity;

// Loads the identity if `self_test_passed`, and in any case locks it in hardware.
void trust_start(bool self_test_passed);
// Replaces the identity, removes every peer, and sets the lock again. Call it when trust_poll_buttons returns true.
void trust_reset(void);

// Sets `peer` to the fingerprint of `public_key`, and to whether that is paired.
void trust_identify(trust_peer *peer, const uint32_t public_key[ECC_PUBLIC_KEY_WORDS]);
bool trust_is_pairing_open(void);
// Returns true if the authenticated `peer` may have a session, and pairs it if `intent` requests that and the policy
// allows it. Otherwise rejects `request`.
bool trust_admit(trust_peer *peer, wire_intent intent, const message *request);

// Reads the buttons, and returns true if the erase gesture has unlocked the identity. Lowers `*max_sleep_ms` while
// the gesture runs.
bool trust_poll_buttons(uint32_t *max_sleep_ms);

#endif
