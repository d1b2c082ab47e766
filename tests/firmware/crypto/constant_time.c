// Runs the crypto functions on secrets marked as undefined, so that Valgrind reports any branch or address that depends
// on them.
#include <valgrind/memcheck.h>

#include "crypto/aead.h"
#include "crypto/blake2s.h"
#include "crypto/secret.h"

int main(int argument_count, char **arguments)
{
    (void)arguments;
    static uint32_t key[8], nonce[3], digest[8], second[8];
    static uint8_t text[200], sealed[sizeof text + AEAD_TAG_BYTES];
    hmac_key prepared;
    VALGRIND_MAKE_MEM_UNDEFINED(key, sizeof key);
    VALGRIND_MAKE_MEM_UNDEFINED(text, sizeof text);

    hmac_prepare(&prepared, key);
    for (size_t size = 1; size < sizeof text; size++) {
        blake2s(digest, text, size);
        blake2s_extend(digest, text, size);
        hmac(digest, &prepared, text, size);
        aead_seal(sealed, key, nonce, digest, size % sizeof digest, text + size % 2, size);
    }
    hmac_empty_message(digest, key);
    hkdf_expand(digest, second, digest);

    // aead_open consists of the same functions, and one branch on this public result.
    volatile bool is_equal = secret_is_equal(digest, second, BLAKE2S_WORDS);
    // With an argument the result stays secret, which shows that Valgrind detects a leak.
    if (argument_count == 1)
        VALGRIND_MAKE_MEM_DEFINED(&is_equal, sizeof is_equal);
    if (is_equal)
        secret_wipe(key, sizeof key);
    return 0;
}
