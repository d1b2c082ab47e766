// The driver evaluates ECC_BASE for each access, so a fake accelerator can update its registers between accesses.
#include <stdint.h>

uintptr_t access_accelerator(void);
#define ECC_BASE access_accelerator()
