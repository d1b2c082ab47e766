#include "bus_testbench.h"
#include "verilated_save.h"

// Writes every flip-flop and memory word of the design to the file at `path`.
extern "C" void testbench_save(BusTestbench *testbench, const char *path) {
    // The context is saved too, with its padding, which must be equal in all testbenches.
    static BusTestbench::Context common;
    memcpy(testbench->context.serialized1Ptr(), common.serialized1Ptr(), common.serialized1Size());
    VerilatedSave file;
    file.open(path);
    file << testbench->top;
}

extern "C" int testbench_cycles(BusTestbench *testbench) { return testbench->bus_cycle_count; }
extern "C" int testbench_irq(BusTestbench *testbench) { return testbench->top.irq; }
extern "C" int testbench_busy(BusTestbench *testbench) { return testbench->top.busy; }
