// Runs a Verilog module named `testbench`, with its UART on a pseudo-terminal. ../process.py starts this program.
//
// The testbench's ports, apart from the UART's (see uart.h):
//   sys_clk, core_clk   the CPU's clock and the accelerator's
//   rst                 high for the first cycles of both clocks
//   noise_sample        a new random bit from the operating system in each cycle of core_clk
//   idle                high when only input from the host or the alarm can change the state
//   alarm_ms            the time until the timer interrupts the CPU, or 0
//   skip_ms             for one cycle, the time that has passed with the clocks stopped
//   buttons, switches   four bits each, as are the app's `leds`
//   scl, sda            the I2C bus levels; the sensor raises `sda_pulled` to pull SDA low
//   flash_*             the SPI flash's cs_n, clk, mosi and miso, and the blank_word_count that flash.h describes
#include <signal.h>
#include <sys/random.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "Vtop.h"
#include "adt7420.h"
#include "board_control.h"
#include "flash.h"
#include "terminal.h"
#include "uart.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif

namespace {

// Cycles of the slower clock between polls of the terminal. A signal crosses the clock domains in far fewer, so a
// testbench that was idle for an entire batch has no transfer in flight.
constexpr uint64_t BATCH_CYCLES = 64;
constexpr unsigned BATCHES_PER_CONTROL_POLL = 64;
constexpr int64_t PARENT_POLL_INTERVAL_MS = 200;
constexpr uint64_t PS_PER_MS = 1000000000;
// The response to a board control request waits for the CPU to sleep, for at most this long.
constexpr uint64_t RESPONSE_TIMEOUT_PS = 10 * PS_PER_MS;

volatile sig_atomic_t is_stop_requested;

// Returns the value of +name=value, or `fallback` if there is no such argument.
std::string get_plusarg(VerilatedContext &context, const std::string &name, const std::string &fallback = "") {
    std::string match = context.commandArgsPlusMatch((name + "=").c_str());
    return match.empty() ? fallback : match.substr(name.size() + 2);
}

class EntropySource {
public:
    bool get_bit() {
        if (bit_index == 8 * sizeof pool) {
            if (getentropy(pool, sizeof pool)) {
                perror("getentropy");
                exit(EXIT_FAILURE);
            }
            bit_index = 0;
        }
        unsigned index = bit_index++;
        return pool[index / 8] >> index % 8 & 1;
    }

private:
    uint8_t pool[256];
    unsigned bit_index = 8 * sizeof pool;
};

struct Clock {
    uint64_t half_period_ps, next_edge_ps = 0;

    // Toggles `pin` if an edge is due at `now_ps`. Returns true on a rising edge.
    bool drive_pin(uint8_t &pin, uint64_t now_ps) {
        if (now_ps != next_edge_ps) return false;
        next_edge_ps += half_period_ps;
        return pin ^= 1;
    }
};

class Simulation {
public:
    explicit Simulation(VerilatedContext &context)
        : top(&context),
          terminal(std::stoi(get_plusarg(context, "terminal"))),
          board_control(std::stoi(get_plusarg(context, "board_control"))),
          uart(top),
          flash(std::stoi(get_plusarg(context, "flash_image", "-1")),
                std::stoul(get_plusarg(context, "power_loss_operation", "0"))),
          sys_clock{std::stoull(get_plusarg(context, "sys_half_period_ps"))},
          core_clock{std::stoull(get_plusarg(context, "core_half_period_ps"))} {
#if VM_TRACE
        top.trace(&trace, 99);
        trace.open(get_plusarg(context, "trace").c_str());
#endif
        top.rst = 1;
        run_batch();
        top.rst = 0;
    }

    // Runs one batch of cycles, or blocks for a limited time if the testbench is idle.
    void advance() {
        if (is_idle && is_response_pending && now_ps < response_time_ps)
            skip_time((response_time_ps - now_ps + PS_PER_MS - 1) / PS_PER_MS);
        else if (is_idle && !wait_for_event())
            return;
        if (!is_response_pending && (is_idle || ++batch_count % BATCHES_PER_CONTROL_POLL == 0)) poll_board_control();
        terminal.transfer_buffers();
        is_idle = run_batch();
        if (is_response_pending && now_ps >= response_time_ps + (is_idle ? 0 : RESPONSE_TIMEOUT_PS)) {
            board_control.send_response(top.leds);
            is_response_pending = false;
        }
#if VM_TRACE
        if (is_idle) trace.flush();
#endif
    }

private:
    // Blocks while simulated time follows real time. Returns true if there is input or the alarm has expired.
    bool wait_for_event() {
        using namespace std::chrono;
        int64_t timeout_ms = top.alarm_ms ? top.alarm_ms - duration_cast<milliseconds>(idle_time).count() : INT64_MAX;
        auto start = steady_clock::now();
        bool has_input = terminal.wait_for_input(std::min(timeout_ms, PARENT_POLL_INTERVAL_MS), board_control.socket);
        idle_time += steady_clock::now() - start;
        int64_t idle_ms = duration_cast<milliseconds>(idle_time).count();
        if (!has_input && (!top.alarm_ms || idle_ms < top.alarm_ms)) return false;
        idle_time %= milliseconds(1);
        skip_time(idle_ms);
        return true;
    }

    // Advances simulated time by `duration_ms`, but not past the alarm, without running the clocks.
    void skip_time(uint64_t duration_ms) {
        top.skip_ms = top.alarm_ms ? std::min<uint64_t>(duration_ms, top.alarm_ms) : duration_ms;
        for (uint64_t *time_ps : {&now_ps, &sys_clock.next_edge_ps, &core_clock.next_edge_ps})
            *time_ps += top.skip_ms * PS_PER_MS;
    }

    void poll_board_control() {
        BoardControl::Request request;
        if (!board_control.receive_request(request)) return;
        top.buttons = request.button_mask;
        top.switches = request.switch_mask;
        sensor.set_temperature(request.temperature, now_ps);
        is_response_pending = true;
        response_time_ps = now_ps + request.wait_ms * PS_PER_MS;
    }

    // Returns true if the testbench was idle in every cycle.
    bool run_batch() {
        bool was_idle = !terminal.has_input(), was_alarm_set = top.alarm_ms;
        uint64_t end_ps = now_ps + 2 * BATCH_CYCLES * std::max(sys_clock.half_period_ps, core_clock.half_period_ps);
        while (now_ps < end_ps) {
            now_ps = std::min(sys_clock.next_edge_ps, core_clock.next_edge_ps);
            bool is_sys_rising = sys_clock.drive_pin(top.sys_clk, now_ps);
            bool is_core_rising = core_clock.drive_pin(top.core_clk, now_ps);
            top.eval();
#if VM_TRACE
            trace.dump(now_ps);
#endif
            if (is_core_rising) top.noise_sample = entropy_source.get_bit();
            if (is_sys_rising && !top.rst) {
                top.skip_ms = 0;
                uart.step(top, terminal);
                flash.step(top);
                top.sda_pulled = sensor.step(top.scl, top.sda, now_ps);
                was_idle &= top.idle && !uart.is_busy();
            }
        }
        // An alarm that expired in the last cycles has not woken the CPU yet, and alarm_ms = 0 also means no alarm.
        return was_idle && (top.alarm_ms || !was_alarm_set);
    }

    Vtop top;
    Terminal terminal;
    BoardControl board_control;
    Uart uart;
    Flash flash;
    Adt7420 sensor;
    EntropySource entropy_source;
    Clock sys_clock, core_clock;
    uint64_t now_ps = 0;
    bool is_idle = false;
    // Real time that has not yet been added to the SoC's timer.
    std::chrono::nanoseconds idle_time{};
    unsigned batch_count = 0;
    bool is_response_pending = false;
    uint64_t response_time_ps = 0;
#if VM_TRACE
    VerilatedVcdC trace;
#endif
};

}  // namespace

int main(int argc, char **argv) {
    signal(SIGTERM, [](int) { is_stop_requested = 1; });
    VerilatedContext context;
    context.commandArgs(argc, argv);
    context.traceEverOn(VM_TRACE);
    // The parent is polled, because PR_SET_PDEATHSIG fires as soon as the thread that started this process ends.
    pid_t parent = std::stoi(get_plusarg(context, "parent"));

    Simulation simulation(context);
    while (!is_stop_requested && !context.gotFinish() && getppid() == parent) simulation.advance();
    return context.gotFinish() ? EXIT_FAILURE : EXIT_SUCCESS;
}
