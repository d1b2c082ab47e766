// A testbench that counts the toggles of the accelerator's state bits and flips them, for ../accelerator_testbench.py.
#include <algorithm>

#include "bus_testbench.h"
#include "state_elements.h"

// Evaluates all combinational logic. Verilator does that automatically only for variables that are declared
// writable, and then at every edge, which would triple the time of a cycle.
void Vtop___024root___eval_settle(Vtop___024root *);

namespace {

constexpr uint64_t NO_CYCLE = -1;

// An access is repeated until its read data has all the bits of `poll_mask`.
struct BusAccess {
    uint32_t is_write, address, write_data, poll_mask;
};

// The same values as ScriptStatus in ../accelerator_testbench.py.
enum ScriptStatus { COMPLETED, ACK_TIMEOUT, POLL_TIMEOUT };

// The testbench's state before the access script[access_index].
struct Checkpoint {
    uint64_t cycle;
    size_t sample_index, access_index;
    std::vector<uint8_t> state_bytes;
};

struct AcceleratorTestbench : BusTestbench {
    std::vector<StateElement> elements = list_state_elements(context);
    std::vector<ToggleCounter> toggle_counters;
    // The unfilled part of the current trace.
    int64_t *trace_cursor = nullptr, *trace_end = nullptr;
    Checkpoint saved_state;

    std::vector<BusAccess> script;
    // The fault-free run: the state before each bus access, and its read data.
    std::vector<Checkpoint> checkpoints;
    std::vector<uint32_t> reference_read_data;
    // Of the latest run.
    std::vector<uint32_t> read_data;
    struct {
        uint64_t cycle = NO_CYCLE;
        size_t element_index, bit;
    } pending_fault;

    AcceleratorTestbench() : BusTestbench(1, 1) { top.eval(); }

    void settle_logic() { Vtop___024root___eval_settle(top.rootp); }

    void flip_bit(size_t element_index, size_t bit) {
        elements[element_index].get_byte(bit) ^= elements[element_index].get_mask(bit);
        settle_logic();
    }

    void step() override {
        BusTestbench::step();
        if (trace_cursor != trace_end)
            for (ToggleCounter &counter : toggle_counters) *trace_cursor++ = counter.count_toggles();
        if (bus_cycle_count != pending_fault.cycle) return;
        flip_bit(pending_fault.element_index, pending_fault.bit);
        pending_fault.cycle = NO_CYCLE;
    }

    Checkpoint create_checkpoint(size_t access_index) const {
        Checkpoint checkpoint{bus_cycle_count, sample_index, access_index, {}};
        for (const StateElement &element : elements)
            checkpoint.state_bytes.insert(checkpoint.state_bytes.end(), element.data, element.data + element.size());
        return checkpoint;
    }

    void restore_checkpoint(const Checkpoint &checkpoint) {
        bus_cycle_count = checkpoint.cycle;
        sample_index = checkpoint.sample_index;
        const uint8_t *bytes = checkpoint.state_bytes.data();
        for (StateElement &element : elements) {
            memcpy(element.data, bytes, element.size());
            bytes += element.size();
        }
        settle_logic();
    }

    bool matches_checkpoint(const Checkpoint &checkpoint, size_t access_index) const {
        if (checkpoint.cycle != bus_cycle_count || checkpoint.access_index != access_index) return false;
        const uint8_t *bytes = checkpoint.state_bytes.data();
        for (const StateElement &element : elements) {
            if (memcmp(element.data, bytes, element.size())) return false;
            bytes += element.size();
        }
        return true;
    }

    // Runs the script from `access_index`, while `should_continue` returns true before each access. No access is
    // repeated after the cycle `deadline`.
    template <typename Predicate>
    ScriptStatus run_script(size_t access_index, uint64_t deadline, Predicate should_continue) {
        ScriptStatus status = COMPLETED;
        while (access_index < script.size() && should_continue(access_index)) {
            const BusAccess &access = script[access_index];
            int64_t word = access_bus(access.is_write, access.address, access.write_data);
            if (word < 0) return ACK_TIMEOUT;
            read_data.push_back(word);
            bool is_polling = (word & access.poll_mask) != access.poll_mask;
            if (is_polling && bus_cycle_count < deadline) continue;
            if (is_polling) status = POLL_TIMEOUT;
            access_index++;
        }
        return status;
    }
};

}  // namespace

extern "C" {

AcceleratorTestbench *testbench_create_instrumented() { return new AcceleratorTestbench; }

// Returns the name of the state element `index`, or null if `index` is the number of elements.
const char *testbench_get_state_element(AcceleratorTestbench *testbench, size_t index, size_t *word_count,
                                        size_t *word_width) {
    if (index == testbench->elements.size()) return nullptr;
    const StateElement &element = testbench->elements[index];
    *word_count = element.word_count;
    *word_width = element.word_width;
    return element.name.c_str();
}

int testbench_read_bit(AcceleratorTestbench *testbench, int element_index, int bit) {
    const StateElement &element = testbench->elements[element_index];
    return bool(element.get_byte(bit) & element.get_mask(bit));
}

void testbench_flip_bit(AcceleratorTestbench *testbench, int element_index, int bit) {
    testbench->flip_bit(element_index, bit);
}

void testbench_save_state(AcceleratorTestbench *testbench) { testbench->saved_state = testbench->create_checkpoint(0); }
void testbench_restore_state(AcceleratorTestbench *testbench) { testbench->restore_checkpoint(testbench->saved_state); }

void testbench_add_toggle_counter(AcceleratorTestbench *testbench, const int *element_indices, int count) {
    ToggleCounter &counter = testbench->toggle_counters.emplace_back();
    while (count--) counter.add_element(testbench->elements[*element_indices++]);
    counter.finalize();
}

// Each of the next `cycle_count` cycles appends one value for each toggle counter to `trace`.
void testbench_start_trace(AcceleratorTestbench *testbench, int cycle_count, int64_t *trace) {
    for (ToggleCounter &counter : testbench->toggle_counters) counter.count_toggles();
    testbench->trace_cursor = trace;
    testbench->trace_end = trace + cycle_count * testbench->toggle_counters.size();
}

void testbench_finish_trace(AcceleratorTestbench *testbench) {
    while (testbench->trace_cursor != testbench->trace_end) testbench->step();
}

// Runs `script` without a fault. Sets `start_cycles` to the first cycle of each access, from the script's start.
int testbench_record_script(AcceleratorTestbench *testbench, const BusAccess *script, int access_count,
                            int timeout_cycles, int *start_cycles) {
    auto &checkpoints = testbench->checkpoints;
    uint64_t start = testbench->bus_cycle_count;
    testbench->script.assign(script, script + access_count);
    checkpoints.clear();
    testbench->read_data.clear();
    ScriptStatus status = testbench->run_script(0, start + timeout_cycles, [&](size_t access_index) {
        if (checkpoints.empty() || checkpoints.back().access_index != access_index)
            start_cycles[access_index] = testbench->bus_cycle_count - start;
        checkpoints.push_back(testbench->create_checkpoint(access_index));
        return true;
    });
    testbench->reference_read_data = testbench->read_data;
    return status;
}

// Replays the recorded script, and flips a bit at the end of `cycle`. The simulation starts at the last checkpoint
// before the fault, and stops as soon as the state matches the fault-free run again.
int testbench_inject_fault(AcceleratorTestbench *testbench, int cycle, int element_index, int bit, int timeout_cycles) {
    auto &checkpoints = testbench->checkpoints;
    auto &reference = testbench->reference_read_data, &read_data = testbench->read_data;
    uint64_t start = checkpoints[0].cycle;
    auto precedes_fault = [&](const Checkpoint &checkpoint) { return checkpoint.cycle <= start + cycle; };
    auto first = std::partition_point(checkpoints.begin(), checkpoints.end(), precedes_fault) - 1;
    testbench->restore_checkpoint(*first);
    read_data.assign(reference.begin(), reference.begin() + (first - checkpoints.begin()));
    testbench->pending_fault = {start + cycle + 1, size_t(element_index), size_t(bit)};
    return testbench->run_script(first->access_index, start + timeout_cycles, [&](size_t access_index) {
        size_t read_count = read_data.size();
        bool has_converged = testbench->pending_fault.cycle == NO_CYCLE && read_count < reference.size() &&
                             testbench->matches_checkpoint(checkpoints[read_count], access_index);
        if (has_converged) read_data.insert(read_data.end(), reference.begin() + read_count, reference.end());
        return !has_converged;
    });
}

// Returns the read data of each access in the latest run, and sets `count` to their number.
const uint32_t *testbench_get_read_data(AcceleratorTestbench *testbench, size_t *count) {
    *count = testbench->read_data.size();
    return testbench->read_data.data();
}
}
