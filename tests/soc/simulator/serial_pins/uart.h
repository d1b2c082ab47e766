// Replaces the harness's uart.h for a testbench with the pins serial_rx and serial_tx.
//
// The format is 8N1 with no flow control, so bytes are sent back to back. +cycles_per_bit= is in cycles of sys_clk.
#pragma once

#include <cstdlib>
#include <cstring>

#include "Vtop.h"
#include "terminal.h"

class Uart {
public:
    explicit Uart(Vtop &top) {
        const char *argument = top.contextp()->commandArgsPlusMatch("cycles_per_bit=");
        if (*argument) cycles_per_bit = atof(strchr(argument, '=') + 1);
        top.serial_rx = 1;
    }

    void step(Vtop &top, Terminal &terminal) {
        top.serial_rx = step_transmitter(terminal);
        step_receiver(top.serial_tx, terminal);
    }

    bool is_busy() const { return tx_frame || rx_remaining_bits; }

private:
    static constexpr unsigned FRAME_BITS = 10, STOP_BIT = 1u << (FRAME_BITS - 1);

    // Returns the line's level.
    bool step_transmitter(Terminal &terminal) {
        if (--tx_timer <= 0) {
            tx_timer += cycles_per_bit;
            tx_frame >>= 1;
            if (!tx_frame && terminal.has_input()) tx_frame = STOP_BIT | terminal.read_byte() << 1;
        }
        return !tx_frame || tx_frame & 1;
    }

    void step_receiver(bool level, Terminal &terminal) {
        if (!rx_remaining_bits) {
            if (previous_level && !level) {
                rx_remaining_bits = FRAME_BITS;
                rx_timer = cycles_per_bit / 2;
            }
        } else if (--rx_timer <= 0) {
            rx_timer += cycles_per_bit;
            rx_frame = rx_frame >> 1 | (level ? STOP_BIT : 0);
            if (!--rx_remaining_bits && level && !(rx_frame & 1)) terminal.write_byte(rx_frame >> 1 & 0xff);
        }
        previous_level = level;
    }

    // The default is 1 Mbaud at 80 MHz.
    double cycles_per_bit = 80, tx_timer = 0, rx_timer = 0;
    unsigned tx_frame = 0, rx_frame = 0, rx_remaining_bits = 0;
    bool previous_level = false;
};
