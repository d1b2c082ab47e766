// Lists the flip-flops and memories that ../state_elements.py has made public, and counts their toggles.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "verilated.h"
#include "verilated_syms.h"

// A memory, or a register, which has one word. Bit 0 is the least significant bit of word 0.
struct StateElement {
    std::string name;
    uint8_t *data;
    size_t word_count, word_bytes, word_width;

    size_t size() const { return word_count * word_bytes; }
    uint8_t &get_byte(size_t bit) const { return data[bit / word_width * word_bytes + bit % word_width / 8]; }
    uint8_t get_mask(size_t bit) const { return 1 << bit % word_width % 8; }
};

inline std::vector<StateElement> list_state_elements(VerilatedContext &context) {
    std::vector<StateElement> elements;
    for (auto &scope : *context.scopeNameMap())
        if (auto *variables = scope.second->varsp())
            for (auto &entry : *variables) {
                const VerilatedVar &variable = entry.second;
                elements.push_back({std::string(scope.first) + "." + entry.first,
                                    static_cast<uint8_t *>(variable.datap()), variable.totalSize() / variable.entSize(),
                                    variable.entSize(), size_t(variable.packed().elements())});
            }
    return elements;
}

// Counts the toggles of a set of state elements. Call `add_element` for each, then `finalize` once.
class ToggleCounter {
public:
    void add_element(const StateElement &element) {
        const uint8_t *data = element.data;
        size_t size = element.size();
        if (size > MAX_WORDWISE_BYTES) {
            memories.push_back({data, std::vector<uint8_t>(size)});
            return;
        }
        for (uintptr_t byte = uintptr_t(data); byte < uintptr_t(data) + size; byte++)
            reinterpret_cast<uint8_t *>(&masks_by_address[byte & ~uintptr_t(7)])[byte & 7] = 0xff;
    }

    void finalize() {
        for (auto &entry : masks_by_address)
            words.push_back({reinterpret_cast<const void *>(entry.first), entry.second, 0});
    }

    // Returns the number of bits that have changed since the previous call.
    uint64_t count_toggles() {
        uint64_t count = 0;
        for (Word &word : words) {
            uint64_t value;
            memcpy(&value, word.address, sizeof value);
#ifdef __POPCNT__
            count += __builtin_popcountll((value ^ word.previous) & word.mask);
#else
            if (uint64_t changed = (value ^ word.previous) & word.mask) count += __builtin_popcountll(changed);
#endif
            word.previous = value;
        }
        for (Memory &memory : memories)
            count += update_snapshot(memory.data, memory.previous.data(), memory.previous.size());
        return count;
    }

private:
    // A larger element is first compared with memcmp, because few cycles write to it.
    static constexpr size_t MAX_WORDWISE_BYTES = 1024;

    struct Word {
        const void *address;
        uint64_t mask, previous;
    };
    struct Memory {
        const uint8_t *data;
        std::vector<uint8_t> previous;
    };

    // Copies `current` to `previous` by bisection, and returns the number of bits that differed.
    static uint64_t update_snapshot(const uint8_t *current, uint8_t *previous, size_t size) {
        if (!memcmp(current, previous, size)) return 0;
        if (size == 1) {
            uint8_t changed = *current ^ *previous;
            *previous = *current;
            return __builtin_popcount(changed);
        }
        size_t half = size / 2;
        return update_snapshot(current, previous, half) + update_snapshot(current + half, previous + half, size - half);
    }

    std::map<uintptr_t, uint64_t> masks_by_address;
    std::vector<Word> words;
    std::vector<Memory> memories;
};
