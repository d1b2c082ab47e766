// Counts bus transfers and toggles, and samples the program counter, into the file that +activity_file= names.
// ../activity_monitor.py maps the same file. It has made exactly the registers and memories public.
#include <fcntl.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "Vtop__Dpi.h"
#include "state_elements.h"

namespace {

enum Part { SYSTEM, ACCELERATOR, DRBG, PART_COUNT };
// A state element belongs to the last part whose scope occurs in its name.
constexpr const char *PART_SCOPES[PART_COUNT] = {".soc.", ".eccsoc_accelerator.", ".peripheral.drbg."};
constexpr uint64_t MAX_SNAPSHOTS = 256, MAX_SAMPLES = 1 << 16;

struct ActivityCounts {
    uint64_t cycles, bus_transfers, accelerator_transfers, toggles[PART_COUNT];
};

struct SharedMemory {
    volatile uint64_t is_counting, sample_interval;
    uint64_t snapshot_count, sample_count;
    ActivityCounts total, snapshots[MAX_SNAPSHOTS];
    uint32_t samples[MAX_SAMPLES];
};

int classify_element(const StateElement &element) {
    int part = PART_COUNT - 1;
    while (part != SYSTEM && element.name.find(PART_SCOPES[part]) == std::string::npos) part--;
    return part;
}

struct ActivityMonitor {
    ActivityMonitor() {
        VerilatedContext &context = *Verilated::threadContextp();
        int file = open(context.commandArgsPlusMatch("activity_file=") + strlen("+activity_file="), O_RDWR);
        shared = static_cast<SharedMemory *>(mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
        if (shared == MAP_FAILED) {
            perror("cannot map +activity_file");
            exit(EXIT_FAILURE);
        }
        size_t element_counts[PART_COUNT] = {};
        for (const StateElement &element : list_state_elements(context)) {
            int part = classify_element(element);
            toggle_counters[part].add_element(element);
            element_counts[part]++;
        }
        for (int part = 0; part < PART_COUNT; part++) {
            if (!element_counts[part]) {
                fprintf(stderr, "the activity monitor found no register in the scope %s\n", PART_SCOPES[part]);
                exit(EXIT_FAILURE);
            }
            toggle_counters[part].finalize();
        }
    }

    SharedMemory *shared;
    ToggleCounter toggle_counters[PART_COUNT];
    bool was_counting = false;
    uint64_t awake_cycle_count = 0;
};

}  // namespace

void activity_monitor_step(int bus_transfer_count, svBit is_accelerator_transfer, svBit is_cycle_counter_read,
                           svBit is_awake, svBit is_accelerator_busy, int program_counter) {
    static ActivityMonitor monitor;
    SharedMemory &shared = *monitor.shared;
    bool is_counting = shared.is_counting;
    if (is_counting) {
        ActivityCounts &total = shared.total;
        for (int part = 0; part < PART_COUNT; part++) {
            uint64_t toggle_count = monitor.toggle_counters[part].count_toggles();
            // The first comparison is with a stale state.
            if (monitor.was_counting) total.toggles[part] += toggle_count;
        }
        total.cycles += monitor.was_counting;
        total.bus_transfers += bus_transfer_count;
        total.accelerator_transfers += is_accelerator_transfer;
        if (is_cycle_counter_read && shared.snapshot_count < MAX_SNAPSHOTS)
            shared.snapshots[shared.snapshot_count++] = total;
    }
    monitor.was_counting = is_counting;
    // The program counter is even, so bit 0 of a sample holds the accelerator's busy flag.
    uint64_t interval = shared.sample_interval;
    if (interval && is_awake && ++monitor.awake_cycle_count % interval == 0 && shared.sample_count < MAX_SAMPLES)
        shared.samples[shared.sample_count++] = program_counter | is_accelerator_busy;
}
