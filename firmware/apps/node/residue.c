#include "apps/node/residue.h"

#include <stdbool.h>

#include "hal/stack.h"

static bool is_marked;

void residue_mark_stack(void)
{
    is_marked = true;
}

void residue_wipe_stack(void)
{
    if (is_marked)
        stack_wipe();
    is_marked = false;
}
