#include "apps/node/requests.h"

#include "apps/node/commands.h"
#include "apps/node/handshake.h"
#include "apps/node/session.h"
#include "apps/node/state.h"
#include "protocol/device.h"

// Each permission includes the conditions of those before it.
enum {
    PERMISSION_PUBLIC,
    // The power-on self-test has passed.
    PERMISSION_SELF_TESTED,
    // The request is encrypted, and comes from the session's peer, which may be a guest.
    PERMISSION_SESSION,
    // That peer is paired.
    PERMISSION_PAIRED,
};

typedef struct {
    uint8_t type, permission;
    bool must_be_empty;
    union {
        // Below PERMISSION_SESSION. It sends its own reply.
        void (*handle_clear)(const message *request);
        session_handler *handle_encrypted;
    };
} request_entry;

// The search is linear, so the most frequent types come first.
static const request_entry entries[] = {
    {TYPE_DATA, PERMISSION_SESSION, .handle_encrypted = session_handle_data},
    {TYPE_HELLO, PERMISSION_SELF_TESTED, .handle_clear = handshake_on_hello},
    {TYPE_FINISH, PERMISSION_SELF_TESTED, .handle_clear = handshake_on_finish},
    {TYPE_CONNECT, PERMISSION_SELF_TESTED, .must_be_empty = true, .handle_clear = handshake_on_connect},
    {TYPE_INFO, PERMISSION_PUBLIC, .must_be_empty = true, .handle_clear = device_send_info},
    {TYPE_SESSION, PERMISSION_PUBLIC, .must_be_empty = true, .handle_clear = session_send_status},
    {TYPE_STATE, PERMISSION_PUBLIC, .must_be_empty = true, .handle_clear = state_send_report},
    {TYPE_PING, PERMISSION_SESSION, .handle_encrypted = session_handle_ping},
    {TYPE_CLOSE, PERMISSION_SESSION, .handle_encrypted = command_acknowledge_message},
    {TYPE_ACKNOWLEDGE, PERMISSION_PAIRED, .handle_encrypted = command_acknowledge_message},
    {TYPE_FETCH, PERMISSION_PAIRED, .handle_encrypted = command_fetch_message},
    {TYPE_RECEIVE, PERMISSION_PAIRED, .handle_encrypted = command_pop_message},
    {TYPE_LOG, PERMISSION_PAIRED, .handle_encrypted = command_read_log},
    {TYPE_PEERS, PERMISSION_PAIRED, .handle_encrypted = command_list_peers},
    {TYPE_ALLOW, PERMISSION_PAIRED, .handle_encrypted = command_allow_peer},
    {TYPE_REVOKE, PERMISSION_PAIRED, .handle_encrypted = command_revoke_peer},
    {TYPE_CRASH, PERMISSION_PAIRED, .handle_encrypted = command_read_crash_report},
};

void requests_dispatch(const message *request)
{
    const request_entry *entry = entries;
    while (entry->type != request->type) {
        if (++entry == entries + sizeof entries / sizeof *entries) {
            link_reject(request, ERROR_UNKNOWN_TYPE, APP_NODE);
            return;
        }
    }
    if (entry->permission >= PERMISSION_SELF_TESTED && !device_check_self_test(request))
        return;
    if (entry->must_be_empty && request->size != 0)
        link_reject(request, ERROR_BAD_REQUEST, 0);
    else if (entry->permission >= PERMISSION_SESSION)
        session_on_request(request, entry->handle_encrypted, entry->permission == PERMISSION_PAIRED);
    else
        entry->handle_clear(request);
}
