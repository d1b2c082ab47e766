// The app's side of a call to the node.
#ifndef RUNTIME_CALL_H
#define RUNTIME_CALL_H

#include <stdint.h>

#include "runtime/interface.h"

// It is inlined so that `ra` still holds the app's call site if the node rejects the arguments.
__attribute__((always_inline)) static inline uintptr_t call_node(app_call call, uintptr_t first, uintptr_t second)
{
    register uintptr_t a0 __asm__("a0") = first, a1 __asm__("a1") = second, a7 __asm__("a7") = call;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a7) : "memory");
    return a0;
}

#endif
