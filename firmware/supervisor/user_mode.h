// Runs code in the CPU's user mode.
#ifndef SUPERVISOR_USER_MODE_H
#define SUPERVISOR_USER_MODE_H

#include <stdint.h>

enum { REGISTER_PC, REGISTER_RA, REGISTER_SP, REGISTER_A0 = 10, REGISTER_A1, REGISTER_A7 = 17 };

// Register xn at index n, and the program counter at index 0.
typedef struct {
    uint32_t registers[32];
} user_context;

// The values of mcause and mtval.
typedef struct {
    uint32_t cause, value;
} user_trap;

// Loads every register from `context`, runs in user mode until a trap, and stores every register back.
user_trap user_mode_run(user_context *context);

#endif
