// Connects the terminal to the testbench's byte streams, rx_* and tx_*, at up to one byte a cycle.
#pragma once

#include "Vtop.h"
#include "terminal.h"

class Uart {
public:
    explicit Uart(Vtop &) {}

    // Runs after each rising edge of sys_clk. rx_valid is raised only while rx_ready is high.
    void step(Vtop &top, Terminal &terminal) {
        if (top.tx_valid) terminal.write_byte(top.tx_data);
        top.rx_valid = top.rx_ready && terminal.has_input();
        if (top.rx_valid) top.rx_data = terminal.read_byte();
    }

    // Whether a byte is partly transferred, so that the clocks must keep running.
    bool is_busy() const { return false; }
};
