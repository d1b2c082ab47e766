// Wraps the accelerator, which the test renames to `unchecked`, with registers whose flips have known outcomes.
module eccsoc_accelerator(
    input clk, core_clk, rst, core_rst, noise_valid, noise_sample, wb_cyc, wb_stb, wb_we,
    input [9:0] wb_adr,
    input [3:0] wb_sel,
    input [31:0] wb_dat_w,
    output [31:0] wb_dat_r,
    output wb_ack, irq, busy
);
    localparam STATUS = 1, CYCLES = 4, KEY = 8, PARITY = 10, RESULT = 128;
    wire [31:0] word;
    wire ack;
    unchecked inner(.wb_dat_r(word), .wb_ack(ack), .*);

    reg [1023:0] corrupt_even_bits;
    reg [31:0] key;
    reg corrupt_one_bit;
    reg clear_parity;
    reg suppress_ack;
    reg suppress_done;
    reg expose_key;
    always @(posedge clk) begin
        if (rst) begin
            corrupt_even_bits <= 0;
            corrupt_one_bit <= 0;
            clear_parity <= 0;
            suppress_ack <= 0;
            suppress_done <= 0;
            expose_key <= 0;
        end
        if (wb_cyc && wb_we && wb_adr == KEY && wb_dat_w[31])
            key <= wb_dat_w;
    end
    assign wb_ack = ack && !suppress_ack;
    assign wb_dat_r = wb_adr == STATUS && suppress_done ? 0
                    : wb_adr == PARITY && clear_parity ? 0
                    : wb_adr == CYCLES && expose_key ? key
                    : wb_adr >= RESULT ? word ^ {2{|corrupt_even_bits}} ^ (corrupt_one_bit && wb_adr == RESULT)
                    : word;
endmodule
