// The `field` partition: the formulas run as coprocessor instructions. Writes are posted, and a read waits for them.
#include "driver/bus.h"
#include "driver/partitions/ladder.h"

#define TARGET(index) ((index) << ECC_INSTRUCTION_TARGET_SHIFT)
#define LEFT(index) ((index) << ECC_INSTRUCTION_LEFT_SHIFT)
#define RIGHT(index) ((index) << ECC_INSTRUCTION_RIGHT_SHIFT)
#define LEFT_TERM(index) ((index) << ECC_INSTRUCTION_LEFT_TERM_SHIFT)
#define RIGHT_TERM(index) ((index) << ECC_INSTRUCTION_RIGHT_TERM_SHIFT)
#define LEFT_MINUS ECC_INSTRUCTION_LEFT_MINUS
#define RIGHT_MINUS ECC_INSTRUCTION_RIGHT_MINUS

static inline void queue_instruction(uint32_t instruction)
{
    REGISTER(INSTRUCTION) = instruction;
}

static void write_operand(const element words)
{
    words_copy(WINDOW(OPERAND), words);
}

static void read_result(element words)
{
    words_copy(words, WINDOW(RESULT));
}

#include "ecc_formulas.h"

ecc_errors run_formula(unsigned program)
{
    ecc_errors errors = formulas[program]();
    // OPERAND is zero after a load, so this wipes the registers. MULTIPLY and STORE wipe their units' operand latches.
    for (unsigned index = 1; index <= WORKING_REGISTER_COUNT; index++)
        queue_instruction(LOAD | TARGET(index));
    queue_instruction(MULTIPLY);
    queue_instruction(STORE);
    return errors;
}
