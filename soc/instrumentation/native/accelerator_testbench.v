// The accelerator on a single clock. The reset is registered, because nearly all logic depends on it, and logic that
// depends directly on an input is evaluated at both clock edges.
module accelerator_testbench(
    input clk, core_clk, rst, core_rst, noise_valid, noise_sample, wb_cyc, wb_stb, wb_we,
    input [9:0] wb_adr,
    input [3:0] wb_sel,
    input [31:0] wb_dat_w,
    output [31:0] wb_dat_r,
    output wb_ack, irq, busy
);
    reg reset = 1;
    always @(posedge clk) reset <= rst;
    eccsoc_accelerator accelerator(.core_clk(clk), .rst(reset), .core_rst(reset), .*);
endmodule
