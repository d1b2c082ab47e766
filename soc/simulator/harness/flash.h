// A pin-level model of a 16 MiB SPI NOR flash. `step` runs after each rising edge of sys_clk.
//
// Programming only clears bits, and an erase sets all bits of 64 KiB. Both need the write-enable latch, and both take
// time, during which the chip responds only to READ_STATUS. The times are far shorter than a real chip's.
// After a read, the model also reports how many blank words follow, so that the blank check of a sector takes two
// reads instead of 65,536.
#pragma once

#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

#include "Vtop.h"

class Flash {
public:
    // `image_descriptor` is the image file, or -1 for a blank chip that is not saved. Unless `power_loss_operation` is
    // 0, the program exits during the program or erase operation with that number, counted from 1.
    Flash(int image_descriptor, unsigned power_loss_operation) : power_loss_operation(power_loss_operation) {
        int flags = image_descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
        void *mapping = mmap(nullptr, FLASH_BYTES, PROT_READ | PROT_WRITE, flags, image_descriptor, 0);
        if (mapping == MAP_FAILED) {
            perror("mmap");
            exit(EXIT_FAILURE);
        }
        memory = static_cast<uint8_t *>(mapping);
        if (image_descriptor < 0) memset(memory, 0xff, FLASH_BYTES);
    }

    void step(Vtop &top) {
        if (busy_cycles && !--busy_cycles) {
            apply_operation([] { return 0xff; });
            is_write_enabled = false;
        }
        if (top.flash_cs_n) {
            if (bit_count >= 8 * HEADER_BYTES && frame[0] == READ)
                top.flash_blank_word_count = count_blank_words(get_address(frame) + WORD_BYTES);
            if (bit_count) end_frame();
            top.flash_miso = 1;
        } else if (top.flash_clk && !previous_clock) {
            input_byte = input_byte << 1 | top.flash_mosi;
            if (++bit_count % 8 == 0) receive_byte(input_byte);
        } else if (!top.flash_clk && previous_clock) {
            top.flash_miso = output_byte >> (7 - bit_count % 8) & 1;
        }
        previous_clock = top.flash_clk;
    }

private:
    static constexpr uint32_t FLASH_BYTES = 16 << 20, SECTOR_BYTES = 64 << 10, PAGE_BYTES = 256, HEADER_BYTES = 4;
    // The secure flash controller's blank check ends at a multiple of SCAN_BYTES.
    static constexpr uint32_t SCAN_BYTES = 256 << 10, WORD_BYTES = 4;
    // Both are longer than a READ_STATUS and the next command, so a master that does not wait loses data.
    static constexpr unsigned PROGRAM_CYCLES = 150, ERASE_CYCLES = 2000;
    enum : uint8_t { IGNORED, PAGE_PROGRAM = 2, READ = 3, READ_STATUS = 5, WRITE_ENABLE = 6, SECTOR_ERASE = 0xd8 };

    static uint32_t get_address(const std::vector<uint8_t> &bytes) { return bytes[1] << 16 | bytes[2] << 8 | bytes[3]; }

    // Returns the number of consecutive blank words from `start`, excluding the last word that a blank check reads.
    uint32_t count_blank_words(uint32_t start) const {
        uint32_t end = start;
        while (end % SCAN_BYTES != 0 && end % SCAN_BYTES < SCAN_BYTES - WORD_BYTES && memory[end] == 0xff) end++;
        return (end - start) / WORD_BYTES;
    }

    void receive_byte(uint8_t byte) {
        frame.push_back(frame.empty() && busy_cycles && byte != READ_STATUS ? uint8_t{IGNORED} : byte);
        if (frame[0] == READ_STATUS)
            output_byte = is_write_enabled << 1 | (busy_cycles > 0);
        else if (frame[0] == READ && frame.size() >= HEADER_BYTES)
            output_byte = memory[(get_address(frame) + frame.size() - HEADER_BYTES) % FLASH_BYTES];
    }

    void end_frame() {
        uint8_t command = bit_count % 8 ? uint8_t{IGNORED} : frame[0];
        if (command == WRITE_ENABLE && frame.size() == 1)
            is_write_enabled = true;
        else if (is_write_enabled && command == PAGE_PROGRAM && frame.size() > HEADER_BYTES)
            start_operation(PROGRAM_CYCLES);
        else if (is_write_enabled && command == SECTOR_ERASE && frame.size() == HEADER_BYTES)
            start_operation(ERASE_CYCLES);
        frame.clear();
        bit_count = 0;
        output_byte = 0xff;
    }

    void start_operation(unsigned cycle_count) {
        operation = frame;
        busy_cycles = cycle_count;
        if (++operation_count == power_loss_operation) {
            apply_operation(std::mt19937(power_loss_operation));
            exit(EXIT_SUCCESS);
        }
    }

    // `get_mask` is called for each byte, and returns the bits on which the operation takes effect.
    template <typename MaskGenerator>
    void apply_operation(MaskGenerator get_mask) {
        uint32_t start = get_address(operation);
        if (operation[0] == SECTOR_ERASE)
            for (uint32_t i = 0; i < SECTOR_BYTES; i++) memory[start - start % SECTOR_BYTES + i] |= get_mask();
        for (uint32_t i = 0; HEADER_BYTES + i < operation.size(); i++)
            memory[start - start % PAGE_BYTES + (start + i) % PAGE_BYTES] &= operation[HEADER_BYTES + i] | ~get_mask();
    }

    const unsigned power_loss_operation;
    uint8_t *memory;
    // The bytes received since cs_n fell, and the frame of the program or erase operation in progress.
    std::vector<uint8_t> frame, operation;
    unsigned bit_count = 0, busy_cycles = 0, operation_count = 0;
    uint8_t input_byte = 0, output_byte = 0xff;
    bool previous_clock = false, is_write_enabled = false;
};
