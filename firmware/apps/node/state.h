// The reply to STATE.
#ifndef NODE_STATE_H
#define NODE_STATE_H

#include "protocol/link.h"

void state_send_report(const message *request);

#endif
