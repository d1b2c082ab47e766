#include "apps/node/commands.h"

#include "apps/node/crash.h"
#include "apps/node/log.h"
#include "apps/node/outbox.h"
#include "hal/memory.h"
#include "storage/peers.h"

size_t command_pop_message(uint8_t *reply, const session_request *request)
{
    size_t size = outbox_peek(reply, request->fingerprint);
    outbox_remove(request->fingerprint, outbox_get_id(request->fingerprint));
    return size;
}

size_t command_fetch_message(uint8_t *reply, const session_request *request)
{
    uint32_t id = outbox_get_id(request->fingerprint);
    *(memory_word *)reply = id;
    return id ? sizeof id + outbox_peek(reply + sizeof id, request->fingerprint) : 0;
}

size_t command_acknowledge_message(uint8_t *reply, const session_request *request)
{
    (void)reply;
    if (request->size == WIRE_MESSAGE_ID_BYTES)
        outbox_remove(request->fingerprint, *(const memory_word *)request->bytes);
    return 0;
}

size_t command_read_log(uint8_t *reply, const session_request *request)
{
    uint32_t position = log_get_start_position();
    if (request->size == sizeof position)
        position = *(const memory_word *)request->bytes;
    size_t length = log_read(reply + sizeof position, &position);
    *(memory_word *)reply = position;
    return sizeof position + length;
}

size_t command_read_crash_report(uint8_t *reply, const session_request *request)
{
    (void)request;
    return crash_write_report(reply);
}

size_t command_list_peers(uint8_t *reply, const session_request *request)
{
    (void)request;
    for (size_t i = 0; i < peers_get_count(); i++)
        memcpy(reply + i * WIRE_FINGERPRINT_BYTES, peers_get_fingerprint(i), WIRE_FINGERPRINT_BYTES);
    return peers_get_count() * WIRE_FINGERPRINT_BYTES;
}

// The error code, or 0, goes in the encrypted reply, because an ERROR frame is not authenticated.
static size_t change_peers(uint8_t *reply, const session_request *request, storage_state (*change)(const uint8_t *))
{
    bool is_well_formed = request->size == WIRE_FINGERPRINT_BYTES;
    storage_state state = is_well_formed ? change(request->bytes) : STORAGE_OK;
    reply[0] = !is_well_formed ? ERROR_BAD_REQUEST : state != STORAGE_OK ? ERROR_STORAGE : 0;
    reply[1] = state;
    return 2;
}

size_t command_allow_peer(uint8_t *reply, const session_request *request)
{
    return change_peers(reply, request, peers_add);
}

size_t command_revoke_peer(uint8_t *reply, const session_request *request)
{
    size_t length = change_peers(reply, request, peers_remove);
    if (request->size == WIRE_FINGERPRINT_BYTES && !peers_contain(request->bytes))
        outbox_discard(request->bytes);
    return length;
}
