// The `software` partition: the CPU runs the formulas and the field arithmetic.
#include "driver/partitions/arithmetic.h"
#include "driver/partitions/ladder.h"

#include "ecc_formulas.h"

// The arithmetic leaves partial products and saved registers below the stack pointer.
static __attribute__((noipa)) void wipe_stack(void)
{
    uint32_t stack_words[96 + 8 * WORDS];
    secret_wipe(stack_words, sizeof stack_words);
}

ecc_errors run_formula(unsigned program)
{
    ecc_errors errors = formulas[program]();
    secret_wipe(working_registers, sizeof working_registers);
    wipe_stack();
    return errors;
}
