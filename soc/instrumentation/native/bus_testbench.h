// Drives the accelerator's Verilog with a Wishbone master, two clocks and an entropy source.
#pragma once

#include <cstdint>
#include <vector>

#include "Vtop.h"

struct BusTestbench {
    static constexpr int ACK_TIMEOUT_CYCLES = 1000;

    // Each testbench has a separate context, so that testbenches can run in parallel threads.
    struct Context : VerilatedContext {
        Context() { threads(1); }
    } context;
    Vtop top{&context};
    uint64_t bus_period, core_period, next_bus_edge = 0, next_core_edge = 0, bus_cycle_count = 0;
    std::vector<uint8_t> entropy_samples;
    size_t sample_index = 0;

    BusTestbench(int bus_period, int core_period) : bus_period(bus_period), core_period(core_period) {}
    // The model's destructor removes its scopes from the calling thread's current context.
    virtual ~BusTestbench() { Verilated::threadContextp(&context); }

    // Runs up to and including the next rising edge of the bus clock.
    virtual void step() {
        for (bool is_bus_edge = false; !is_bus_edge;) {
            bool is_core_edge = next_core_edge <= next_bus_edge;
            is_bus_edge = next_bus_edge <= next_core_edge;
            if (is_core_edge) {
                top.noise_valid = !entropy_samples.empty();
                top.noise_sample = top.noise_valid && entropy_samples[sample_index++ % entropy_samples.size()];
                next_core_edge += core_period;
            }
            top.clk = top.core_clk = 0;
            top.eval();
            top.clk = is_bus_edge;
            top.core_clk = is_core_edge;
            top.eval();
        }
        next_bus_edge += bus_period;
        bus_cycle_count++;
    }

    // Returns the read data, or -1 if there is no acknowledge within ACK_TIMEOUT_CYCLES.
    int64_t access_bus(bool is_write, int address, uint32_t write_data, int byte_select = 0xf) {
        top.wb_cyc = top.wb_stb = 1;
        top.wb_we = is_write;
        top.wb_adr = address;
        top.wb_dat_w = write_data;
        top.wb_sel = byte_select;
        top.eval();
        for (int cycle = 0; !top.wb_ack && cycle < ACK_TIMEOUT_CYCLES; cycle++) step();
        int64_t read_data = top.wb_ack ? int64_t{top.wb_dat_r} : -1;
        step();
        top.wb_cyc = top.wb_stb = top.wb_dat_w = 0;
        return read_data;
    }
};
