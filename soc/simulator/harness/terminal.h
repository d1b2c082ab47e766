// The host's end of the UART: a pseudo-terminal, buffered so that no clock cycle makes a system call.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cstdint>
#include <vector>

class Terminal {
public:
    explicit Terminal(int master) : master(master) { fcntl(master, F_SETFL, O_NONBLOCK); }

    bool has_input() const { return input_index < input_size; }
    uint8_t read_byte() { return input[input_index++]; }
    void write_byte(uint8_t byte) { output.push_back(byte); }

    // Flushes the output buffer, and refills the input buffer if it is empty.
    void transfer_buffers() {
        if (!output.empty()) {
            // As on a serial line, the bytes that overflow the host's buffer are lost.
            [[maybe_unused]] ssize_t written_count = write(master, output.data(), output.size());
            output.clear();
        }
        if (!has_input()) {
            input_index = 0;
            input_size = read(master, input, sizeof input);
        }
    }

    // Returns true as soon as the terminal or `other_descriptor` is readable, and false after `timeout_ms` or a signal.
    bool wait_for_input(int timeout_ms, int other_descriptor) const {
        pollfd descriptors[] = {{master, POLLIN, 0}, {other_descriptor, POLLIN, 0}};
        return poll(descriptors, 2, timeout_ms) > 0;
    }

private:
    int master;
    uint8_t input[4096];
    ssize_t input_index = 0, input_size = 0;
    std::vector<uint8_t> output;
};
