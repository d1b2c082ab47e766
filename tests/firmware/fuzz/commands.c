// The fuzz target for the commands of the node and the lab.
#include "engine.h"

void fuzz_node_commands(void), fuzz_lab_commands(void);

void fuzz_one_input(void)
{
    if (choose_below(2))
        fuzz_lab_commands();
    else
        fuzz_node_commands();
}
