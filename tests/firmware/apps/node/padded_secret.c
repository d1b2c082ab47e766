// Runs noise.c's mix_key on a SEC 1 curve. Prints the padded DH secret in hex twice: while HMAC reads it, and at the
// next call, when its stack frame is still live.
#include <stdio.h>

#include "protocol/noise.c"

static const uint8_t *padded_secret;

static void print_padded_secret(void)
{
    for (size_t i = 0; i < ECC_PUBLIC_KEY_BYTES; i++)
        printf("%02x", padded_secret[i]);
    putchar('\n');
}

void hmac(uint32_t mac[BLAKE2S_WORDS], const hmac_key *key, const void *message, size_t size)
{
    (void)mac, (void)key, (void)size;
    padded_secret = message;
    print_padded_secret();
}

void hkdf_expand(uint32_t first[BLAKE2S_WORDS], uint32_t second[BLAKE2S_WORDS], const uint32_t key[BLAKE2S_WORDS])
{
    (void)first, (void)second, (void)key;
    print_padded_secret();
}

int main(void)
{
    noise_handshake state = {0};
    memset(state.secret, 0xa5, sizeof state.secret);
    mix_key(&state);
    return 0;
}
