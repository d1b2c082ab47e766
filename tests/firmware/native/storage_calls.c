// Exposes storage/ to the tests. It reads a function's name and a fingerprint, and writes the complete state.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pipe.h"
#include "storage/peers.h"
#include "storage/storage.h"

int main(void)
{
    uint32_t public_key[ECC_PUBLIC_KEY_WORDS] = {0};
    for (;;) {
        blob name = pipe_receive(), id = pipe_receive();
#define IS_NAME(text) (name.size == strlen(text) && memcmp(name.bytes, text, name.size) == 0)
        storage_state state = IS_NAME("open")    ? storage_open(public_key)
                              : IS_NAME("reset") ? storage_reset(public_key)
                              : IS_NAME("add")   ? peers_add(id.bytes)
                                                 : peers_remove(id.bytes);
        struct {
            uint8_t state, repair_count, has_foreign_data;
            char build_name[32];
            uint8_t public_key[sizeof public_key], peers[MAX_PEERS][WIRE_FINGERPRINT_BYTES];
        } report = {state, storage_get_repair_count(), storage_has_foreign_data(), .build_name = ""};
        snprintf(report.build_name, sizeof report.build_name, "%s %s", storage_get_curve(), storage_get_partition());
        memcpy(report.public_key, public_key, sizeof public_key);
        for (size_t i = 0; i < peers_get_count(); i++) {
            assert(peers_contain(peers_get_fingerprint(i)));
            memcpy(report.peers[i], peers_get_fingerprint(i), WIRE_FINGERPRINT_BYTES);
        }
        pipe_send("return", 6);
        pipe_send(&report, sizeof report - (MAX_PEERS - peers_get_count()) * WIRE_FINGERPRINT_BYTES);
        free(name.bytes);
        free(id.bytes);
    }
}
