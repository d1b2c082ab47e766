// The table of the node's requests: each message type's required permission and handler.
#ifndef NODE_REQUESTS_H
#define NODE_REQUESTS_H

#include "protocol/link.h"

// Passes `request` to its handler, or rejects it if its type is unknown or its permission is not met.
void requests_dispatch(const message *request);

#endif
