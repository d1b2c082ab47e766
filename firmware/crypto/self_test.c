#include "crypto/self_test.h"

#include "crypto/blake2s.h"
#include "crypto/secret.h"

// Each step's output is the next one's input, so one digest checks all. `expected` is from Python's hashlib and
// OpenSSL.
bool crypto_self_test(void)
{
    static const uint32_t expected[BLAKE2S_WORDS] = {0x781bd4cb, 0x03a7dc19, 0xbdc4e54e, 0xef9ed17c,
                                                     0x16a7f21a, 0xd0bb04f8, 0x6fc5461f, 0x2a628e76};
    uint32_t digest[BLAKE2S_WORDS], stream[ARX_BLOCK_WORDS];
    blake2s(digest, "abc", 3);
    arx_chacha20(stream, digest, digest, 1);
    blake2s(digest, stream, sizeof stream);
    return secret_is_equal(digest, expected, BLAKE2S_WORDS);
}
