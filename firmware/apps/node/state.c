#include "apps/node/state.h"

#include "apps/node/crash.h"
#include "apps/node/handshake.h"
#include "apps/node/session.h"
#include "apps/node/trust.h"
#include "hal/memory.h"
#include "hal/stack.h"
#include "hal/timer.h"
#include "protocol/device.h"

void state_send_report(const message *request)
{
    struct {
        uint8_t storage, peer_count, max_peers, is_pairing_open;
        uint8_t fingerprint[WIRE_FINGERPRINT_BYTES];
        uint32_t ticket, milliseconds, stack_used, stack_size, unknown_peers, forgeries, replays, repair_count;
        uint8_t tail[2 * (1 + DEVICE_MAX_STRING_BYTES) + 2 + sizeof(uint32_t)];
    } state = {
        .storage = storage_get_state(),
        .peer_count = peers_get_count(),
        .max_peers = MAX_PEERS,
        .is_pairing_open = trust_is_pairing_open(),
        .ticket = handshake_get_ticket(),
        .milliseconds = timer_get_ms(),
        .stack_used = session_has_public_statistics() ? stack_get_used_bytes() : 0,
        .stack_size = stack_get_size(),
        .unknown_peers = link_counts.unknown_peers,
        .forgeries = link_counts.forgeries,
        .replays = link_counts.replays,
        .repair_count = storage_get_repair_count(),
    };
    if (storage_get_state() == STORAGE_OK) {
        trust_peer self;
        trust_identify(&self, trust_identity.public_key);
        memcpy(state.fingerprint, self.fingerprint, sizeof state.fingerprint);
    }
    uint8_t *end = device_write_string(state.tail, storage_get_curve());
    end = device_write_string(end, storage_get_partition());
    *end++ = crash_is_app_stopped();
    *end++ = storage_has_foreign_data();
    uint32_t fault_count = handshake_get_fault_count();
    memcpy(end, &fault_count, sizeof fault_count);
    end += sizeof fault_count;
    link_reply_unstored(request, &state, end - (uint8_t *)&state);
}
