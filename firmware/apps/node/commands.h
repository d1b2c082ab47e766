// The handlers of the encrypted requests that the node serves itself. requests.c maps message types to them.
#ifndef NODE_COMMANDS_H
#define NODE_COMMANDS_H

#include "apps/node/session.h"

session_handler command_pop_message, command_fetch_message, command_acknowledge_message;
session_handler command_read_log, command_read_crash_report;
session_handler command_list_peers, command_allow_peer, command_revoke_peer;

#endif
