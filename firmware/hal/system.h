// The register accessors that LiteX's generated csr.h includes by this name.
#ifndef HAL_SYSTEM_H
#define HAL_SYSTEM_H

#include <stdint.h>

#define CSR_ACCESSORS_DEFINED

static inline uint32_t csr_read_simple(uintptr_t address)
{
    return *(volatile uint32_t *)address;
}

static inline void csr_write_simple(uint32_t value, uintptr_t address)
{
    *(volatile uint32_t *)address = value;
}

#endif
