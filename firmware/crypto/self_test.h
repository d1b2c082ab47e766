// A known-answer test of the two block functions, for power-on.
#ifndef CRYPTO_SELF_TEST_H
#define CRYPTO_SELF_TEST_H

#include <stdbool.h>

bool crypto_self_test(void);

#endif
