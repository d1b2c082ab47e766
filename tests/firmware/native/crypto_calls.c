// Exposes the crypto and Noise functions to the tests. It reads a function's name and arguments, and writes its result.
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "crypto/poly1305.h"
#include "pipe.h"
#include "protocol/crc32.h"
#include "protocol/noise.h"

static uint32_t key[8], out[16];
static noise_key identity = {.slot = 0}, ephemeral = {.slot = 1};
static noise_handshake state;
static noise_session session;

static void send_result(const void *bytes, size_t size)
{
    pipe_send("return", 6);
    pipe_send(bytes, size);
}

static void send_result_if(bool succeeded, const void *bytes, size_t size)
{
    if (succeeded)
        send_result(bytes, size);
    else
        pipe_send("reject", 6), pipe_send("", 0);
}

static void call_aead(bool is_seal, blob data)
{
    uint32_t nonce[CHACHA20_NONCE_WORDS];
    pipe_receive_into(key, sizeof key);
    pipe_receive_into(nonce, sizeof nonce);
    blob associated = pipe_receive();
    // The offset of the data, which sets its alignment.
    uint32_t offset = pipe_receive_number();
    uint8_t *text = data.bytes + offset;
    size_t size = data.size - offset;
    if (is_seal) {
        aead_seal(text, key, nonce, associated.bytes, associated.size, text, size - AEAD_TAG_BYTES);
        send_result(text, size);
    } else {
        send_result_if(aead_open(text, key, nonce, associated.bytes, associated.size, text, size), text,
                       size - AEAD_TAG_BYTES);
    }
}

#define IS_NAME(text) (name.size == strlen(text) && memcmp(name.bytes, text, name.size) == 0)

static void dispatch_call(blob name, blob data)
{
    if (IS_NAME("crc32")) {
        uint32_t offset = pipe_receive_number();
        send_result(&(uint32_t){crc32(data.bytes + offset, data.size - offset)}, 4);
    } else if (IS_NAME("blake2s")) {
        blake2s(out, data.bytes, data.size);
        send_result(out, BLAKE2S_BYTES);
    } else if (IS_NAME("extend")) {
        pipe_receive_into(key, sizeof key);
        blake2s_extend(key, data.bytes, data.size);
        send_result(key, BLAKE2S_BYTES);
    } else if (IS_NAME("hkdf") || IS_NAME("hmac")) {
        hmac_key prepared;
        pipe_receive_into(key, sizeof key);
        hmac_prepare(&prepared, key);
        if (data.size > 0)
            hmac(out, &prepared, data.bytes, data.size);
        else
            hmac_empty_message(out, key);
        if (IS_NAME("hkdf"))
            hkdf_expand(out, out + BLAKE2S_WORDS, out);
        send_result(out, IS_NAME("hkdf") ? 2 * BLAKE2S_BYTES : BLAKE2S_BYTES);
    } else if (IS_NAME("poly1305")) {
        poly1305 mac;
        pipe_receive_into(key, sizeof key);
        poly1305_start(&mac, key);
        poly1305_absorb_padded(&mac, data.bytes, data.size);
        poly1305_finish(out, &mac);
        send_result(out, AEAD_TAG_BYTES);
    } else if (IS_NAME("aead_seal") || IS_NAME("aead_open")) {
        call_aead(IS_NAME("aead_seal"), data);
    } else if (IS_NAME("start")) {
        noise_initial_state initial_state;
        ecc_public_key(identity.public_key, identity.slot);
        ecc_public_key(ephemeral.public_key, ephemeral.slot);
        noise_prepare(&initial_state, data.bytes, data.size);
        noise_start(&state, &initial_state, &identity, &ephemeral);
        send_result("", 0);
    } else if (IS_NAME("write_1")) {
        noise_write_1(&state, data.bytes, data.size);
        send_result(data.bytes, data.size);
    } else if (IS_NAME("read_1")) {
        noise_read_1(&state, data.bytes, data.size);
        send_result(data.bytes, data.size);
    } else if (IS_NAME("write_2") || IS_NAME("read_2") || IS_NAME("write_3") || IS_NAME("read_3")) {
        bool (*step)(noise_handshake *, uint8_t *, size_t) =
            IS_NAME("write_2") ? noise_write_2 : IS_NAME("read_2") ? noise_read_2
            : IS_NAME("write_3") ? noise_write_3 : noise_read_3;
        send_result_if(step(&state, data.bytes, data.size), data.bytes, data.size);
    } else if (IS_NAME("split")) {
        noise_split(&session, &state, data.bytes[0]);
        send_result(session.hash, sizeof session.hash);
    } else if (IS_NAME("seal")) {
        noise_seal(data.bytes, data.size - AEAD_TAG_BYTES, &session, pipe_receive_number(), 0);
        send_result(data.bytes, data.size);
    } else {
        assert(IS_NAME("open"));
        send_result_if(noise_open(data.bytes, data.size, &session, pipe_receive_number(), 0), data.bytes,
                       data.size - AEAD_TAG_BYTES);
    }
}

int main(void)
{
    for (;;) {
        blob name = pipe_receive();
        dispatch_call(name, pipe_receive());
    }
}
