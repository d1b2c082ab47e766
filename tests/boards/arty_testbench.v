// Adapts the board's top level to soc/simulator/harness/main.cpp, with models of the PLL and the entropy source.
module testbench (
    input sys_clk,
    input core_clk,
    input rst,
    input noise_sample,
    input serial_rx,
    output serial_tx,
    output idle,
    output alarm_ms,
    input skip_ms,

    output flash_cs_n,
    output flash_clk,
    output flash_mosi,
    input flash_miso,
    input [15:0] flash_blank_word_count,

    input [3:0] buttons,
    input [3:0] switches,
    output reg [3:0] leds,
    output scl,
    output sda,
    input sda_pulled
);
    wire [3:0] status, green;
    // A Pmod TMP2 connects the header's two rows.
    tri1 scl_line, sda_line;
    assign sda_line = sda_pulled ? 1'b0 : 1'bz;
    assign {scl, sda} = {scl_line, sda_line};
    wire selected_n, write_protect_n, hold_n;
    assign flash_cs_n = selected_n || !write_protect_n || !hold_n;
    reg is_pressed = 0;

    eccsoc board (
        .clk100(sys_clk),
        .cpu_reset(!is_pressed),
        .serial_rx,
        .serial_tx,
        .spiflash_cs_n(selected_n), .spiflash_clk(flash_clk), .spiflash_mosi(flash_mosi), .spiflash_miso(flash_miso),
        .spiflash_wp(write_protect_n), .spiflash_hold(hold_n),
        .user_led0(status[0]), .user_led1(status[1]), .user_led2(status[2]), .user_led3(status[3]),
        .rgb_led0_g(green[0]), .rgb_led1_g(green[1]), .rgb_led2_g(green[2]), .rgb_led3_g(green[3]),
        .user_btn0(buttons[0]), .user_btn1(buttons[1]), .user_btn2(buttons[2]), .user_btn3(buttons[3]),
        .user_sw0(switches[0]), .user_sw1(switches[1]), .user_sw2(switches[2]), .user_sw3(switches[3]),
        .pmod_i2c0_scl(scl_line), .pmod_i2c1_scl(scl_line),
        .pmod_i2c0_sda(sda_line), .pmod_i2c1_sda(sda_line)
    );
    assign {idle, alarm_ms} = 0;
    // The board's design never drives this register.
    always @(posedge sys_clk) board.flash_blank_word_count <= flash_blank_word_count;

    // The reset button is pressed while the file `press` exists. The status LEDs are appended to the file `leds`.
    reg [11:0] cycle = 0;
    // The app's LEDs use PWM, so each reads as on if it was on at any time in the last PWM period.
    reg [3:0] led_accumulator = 0;
    integer file;
    always @(posedge sys_clk) begin
        cycle <= cycle + 1;
        led_accumulator <= led_accumulator | green;
        if (cycle == 0) begin
            {leds, led_accumulator} <= {led_accumulator, green};
            file = $fopen("press", "r");
            is_pressed <= file != 0;
            if (file != 0) $fclose(file);
            file = $fopen("leds", "a");
            $fdisplay(file, "%b", status);
            $fclose(file);
        end
    end
endmodule

module PLLE2_ADV #(
    parameter CLKFBOUT_MULT = 0, CLKOUT0_DIVIDE = 0, CLKOUT0_PHASE = 0,
    parameter DIVCLK_DIVIDE = 0, CLKIN1_PERIOD = 0.0, REF_JITTER1 = 0.0, STARTUP_WAIT = ""
) (
    input CLKIN1, CLKFBIN, PWRDWN, RST,
    output CLKFBOUT, CLKOUT0, LOCKED
);
    localparam IS_CPU_PLL = 100 * CLKFBOUT_MULT == 80 * DIVCLK_DIVIDE * CLKOUT0_DIVIDE;
    assign {CLKOUT0, LOCKED} = {IS_CPU_PLL ? testbench.sys_clk : testbench.core_clk, !testbench.rst};
endmodule

module eccsoc_noise_source (input clk, rst, output noise_valid, noise_sample);
    assign {noise_valid, noise_sample} = {1'b1, testbench.noise_sample};
endmodule
