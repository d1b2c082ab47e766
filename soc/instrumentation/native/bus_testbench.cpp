// The C interface of BusTestbench, for ../bus_testbench.py.
#include "bus_testbench.h"

extern "C" {

BusTestbench *testbench_create(int bus_period, int core_period) { return new BusTestbench(bus_period, core_period); }
void testbench_destroy(BusTestbench *testbench) { delete testbench; }

// The `count` samples repeat, one in each core cycle. If `count` is 0, noise_valid stays low.
void testbench_set_entropy_samples(BusTestbench *testbench, const uint8_t *samples, int count) {
    testbench->entropy_samples.assign(samples, samples + count);
    testbench->sample_index = 0;
}

void testbench_run_cycles(BusTestbench *testbench, int cycle_count) {
    while (cycle_count--) testbench->step();
}

void testbench_set_reset(BusTestbench *testbench, int level) { testbench->top.rst = testbench->top.core_rst = level; }

int64_t testbench_access_bus(BusTestbench *testbench, int is_write, int address, uint32_t write_data, int byte_select) {
    return testbench->access_bus(is_write, address, write_data, byte_select);
}
}
