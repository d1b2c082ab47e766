// Connects the simulated SoC to the harness. main.cpp specifies each port.
module testbench (
    input sys_clk,
    input core_clk,
    input rst,
    input noise_sample,
    output idle,
    output [15:0] alarm_ms,
    input [31:0] skip_ms,

    output flash_cs_n,
    output flash_clk,
    output flash_mosi,
    input flash_miso,
    input [15:0] flash_blank_word_count,

    input [3:0] buttons,
    input [3:0] switches,
    output [3:0] leds,
    output scl,
    output sda,
    input sda_pulled,

    input rx_valid,
    output rx_ready,
    input [7:0] rx_data,
    output tx_valid,
    output [7:0] tx_data
);
    // These inputs are registered because logic that depends directly on an input is evaluated on every clock edge.
    reg sys_rst = 1, core_rst = 1, registered_sample;
    always @(posedge sys_clk) sys_rst <= rst;
    always @(posedge core_clk) core_rst <= rst;
    always @(posedge core_clk) registered_sample <= noise_sample;

    wire [1:0] i2c_pull;
    wire [1:0] i2c_high = {sda, scl};
    assign {sda, scl} = ~(i2c_pull | {sda_pulled, 1'b0});

    wire peripherals_idle;
    eccsoc soc (.noise_valid(1'b1), .noise_sample(registered_sample), .*);

    `define CPU soc.VexRiscv

    // An app that changes no register, stores nothing and reads no pin for this many cycles is in a loop that only
    // the watchdog can end, so the harness may treat it as asleep.
    localparam STALL_CYCLES = 1 << 16;
    int unchanged_cycles = 0;
    assign idle = peripherals_idle && (`CPU.CsrPlugin_inWfi || unchanged_cycles == STALL_CYCLES);

    // Lines on standard output report the locations of long-running handlers and of crashes to ../app_monitor.py.
    localparam SAMPLE_CYCLES = 1 << 16;
    int app_entry = -1, crash_report = -1, handler_count = 0, handler_cycles = 0;
    always @(posedge sys_clk)
        if (`CPU.user_mode) begin
            if (`CPU.lastStageRegFileWrite_valid && `CPU.lastStageRegFileWrite_payload_data
                    != `CPU.RegFilePlugin_regFile[`CPU.lastStageRegFileWrite_payload_address]
                || `CPU.dBusWishbone_STB)
                unchanged_cycles <= 0;
            else if (unchanged_cycles != STALL_CYCLES)
                unchanged_cycles <= unchanged_cycles + 1;

            handler_cycles <= handler_cycles + 1;
            if (`CPU.writeBack_arbitration_isFiring && `CPU.writeBack_PC == app_entry) begin
                handler_count <= handler_count + 1;
                handler_cycles <= 0;
            end else if (`CPU.writeBack_arbitration_isFiring && handler_cycles >= SAMPLE_CYCLES) begin
                $display("running %0d %0d %0d", handler_count, `CPU.writeBack_PC, `CPU.RegFilePlugin_regFile[1]);
                $fflush;
                handler_cycles <= 0;
            end
        end else begin
            unchanged_cycles <= 0;
            if (`CPU.dBusWishbone_ACK && `CPU.dBusWishbone_WE && `CPU.dBusWishbone_ADR == crash_report >> 2
                && `CPU.dBusWishbone_DAT_MOSI != 0) begin
                $display("crash %0d %0d %0d", handler_count, soc.sram[crash_report[27:2] + 1], soc.sram[crash_report[27:2] + 2]);
                $fflush;
            end
        end

    // On a board, a trap in machine mode halts the node. Here the host would time out after minutes, with no diagnosis.
    localparam STDERR = 32'h8000_0002;
    string elf_file;
    always @(posedge sys_clk)
        if (`CPU.CsrPlugin_hadException && !`CPU.user_mode) begin
            $fdisplay(STDERR, "The firmware has crashed with mcause %0d. This finds the line:", `CPU.CsrPlugin_trapCause);
            $fdisplay(STDERR, "  riscv64-unknown-elf-addr2line -fipe %s 0x%0x", elf_file, `CPU.writeBack_PC);
            $finish;
        end

    `undef CPU

    string rom_file;
    initial begin
        void'($value$plusargs("elf=%s", elf_file));
        void'($value$plusargs("app_entry=%d", app_entry));
        void'($value$plusargs("crash_report=%d", crash_report));
        if ($value$plusargs("rom=%s", rom_file)) $readmemh(rom_file, soc.rom);
    end
endmodule
