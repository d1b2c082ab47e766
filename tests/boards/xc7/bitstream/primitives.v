// One of each primitive that the bitstream check supports. tests/boards/conftest.py supplies `fast` and `s`.
wire feedback, pll_output, pll_clock, locked;
PLLE2_ADV #(.CLKFBOUT_MULT(16), .CLKOUT0_DIVIDE(21), .DIVCLK_DIVIDE(1), .CLKIN1_PERIOD(10.0)) pll(
    .CLKIN1(clk), .CLKFBIN(feedback), .CLKFBOUT(feedback), .CLKOUT0(pll_output), .LOCKED(locked),
    .PWRDWN(1'b0), .RST(s[0]));
BUFG pll_buffer(.I(pll_output), .O(pll_clock));

wire [2:0] ring;
(* keep *) LUT2 #(.INIT(4'b0111)) ring_gate(.I0(ring[2]), .I1(s[1]), .O(ring[0]));
(* keep *) LUT1 #(.INIT(2'b01)) ring_inverter1(.I0(ring[0]), .O(ring[1]));
(* keep *) LUT1 #(.INIT(2'b01)) ring_inverter2(.I0(ring[1]), .O(ring[2]));

wire [3:0] flops;
FDRE #(.INIT(1)) reset_flop(.C(fast), .CE(s[2]), .R(s[3]), .D(ring[2]), .Q(flops[0]));
FDSE #(.INIT(0)) set_flop(.C(fast), .CE(1'b1), .S(s[4]), .D(locked), .Q(flops[1]));
FDCE #(.INIT(0)) clear_flop(.C(fast), .CE(s[5]), .CLR(s[6]), .D(1'b1), .Q(flops[2]));
FDPE #(.INIT(1)) preset_flop(.C(fast), .CE(1'b1), .PRE(s[7]), .D(1'b0), .Q(flops[3]));

wire lut_output;
wire low, high, wide;
(* keep *) LUT6 #(.INIT(64'h9E3779B97F4A7C15)) lut(
    .I0(s[8]), .I1(s[9]), .I2(s[10]), .I3(s[11]), .I4(s[12]), .I5(s[13]), .O(lut_output));
MUXF7 low_mux(.I0(^s[5:0]), .I1(&s[11:6]), .S(s[12]), .O(low));
MUXF7 high_mux(.I0(^s[18:13]), .I1(|s[24:19]), .S(s[25]), .O(high));
MUXF8 wide_mux(.I0(low), .I1(high), .S(s[26]), .O(wide));

wire [13:0] ram;
RAM32M #(.INIT_A(64'h243F6A8885A308D3), .INIT_C(64'h13198A2E03707344)) ram32m(
    .WCLK(fast), .WE(s[27]), .ADDRA({1'b0, s[31:28]}), .ADDRB({1'b0, s[31:28]}), .ADDRC({1'b0, s[35:32]}),
    .ADDRD({1'b0, s[39:36]}), .DIA(s[41:40]), .DIB(s[43:42]), .DIC(s[45:44]), .DID(2'b0),
    .DOA(ram[1:0]), .DOB(ram[3:2]), .DOC(ram[5:4]));
RAM64M #(.INIT_B(64'hA4093822299F31D0)) ram64m(
    .WCLK(fast), .WE(s[46]), .ADDRA(s[52:47]), .ADDRB(s[52:47]), .ADDRC(s[52:47]), .ADDRD(s[58:53]),
    .DIA(s[59]), .DIB(s[60]), .DIC(s[61]), .DID(1'b0), .DOA(ram[6]), .DOB(ram[7]), .DOC(ram[8]));
RAM64X1D #(.INIT(64'h082EFA98EC4E6C89)) ram64x1d(
    .WCLK(fast), .WE(s[62]), .D(s[63]), .SPO(ram[9]), .DPO(ram[10]),
    .A0(s[64]), .A1(s[65]), .A2(s[66]), .A3(s[67]), .A4(s[68]), .A5(1'b0),
    .DPRA0(s[69]), .DPRA1(s[70]), .DPRA2(s[71]), .DPRA3(s[72]), .DPRA4(s[73]), .DPRA5(1'b0));
RAM128X1D #(.INIT(128'h452821E638D01377BE5466CF34E90C6C)) ram128x1d(
    .WCLK(fast), .WE(s[74]), .D(s[75]), .A(s[82:76]), .DPRA(s[89:83]), .SPO(ram[11]), .DPO(ram[12]));
`ifdef HAS_RAM256X1S
RAM256X1S #(.INIT({128'hC0AC29B7C97C50DD3F84D5B5B5470917, 128'h9216D5D98979FB1BD1310BA698DFB5AC})) ram256x1s(
    .WCLK(fast), .WE(s[90]), .D(s[91]), .A(s[99:92]), .O(ram[13]));
`else
assign ram[13] = 1'b0;
`endif

wire [15:0] byte_word;
RAMB18E1 #(.READ_WIDTH_A(18), .WRITE_WIDTH_B(18), .INIT_01(256'h5A5A_1234)) byte_block(
    .CLKARDCLK(fast), .CLKBWRCLK(fast), .ENARDEN(s[103]), .ENBWREN(1'b1), .RSTRAMARSTRAM(1'b0), .RSTRAMB(1'b0),
    .ADDRARDADDR({s[9:0], 4'b0}), .ADDRBWRADDR({s[19:10], 4'b0}), .DIBDI(s[35:20]), .DIPBDIP(2'b0),
    .WEA(2'b0), .WEBWE({2{s[105:104]}}), .DOADO(byte_word));
(* ram_style = "block" *) reg [15:0] half_block[0:1023];
(* ram_style = "block" *) reg [8:0] odd_block[0:4095];
(* ram_style = "block" *) reg [71:0] wide_block[0:511];
initial {half_block[3], odd_block[5], wide_block[7]} = {16'hBEEF, 9'h1A5, 72'hC3_2FFD72DB_D01ADFB7};
reg [15:0] half_word, a, b, c, d;
reg [8:0] odd_word;
reg [71:0] wide_word;
reg [31:0] first_product, second_product;
reg [32:0] sum;
reg [19:0] count;
reg [5:0] parities;
reg crossed, result;
always @(posedge fast) begin
    if (s[100]) half_block[s[9:0]] <= s[25:10];
    half_word <= half_block[s[35:26]];
    if (s[101]) odd_block[s[47:36]] <= s[56:48];
    odd_word <= odd_block[s[68:57]];
    if (s[102]) wide_block[s[77:69]] <= s[71:0];
    wide_word <= wide_block[s[86:78]];
    {a, b, c, d} <= {half_word, s[127:80]};
    first_product <= a * b;
    second_product <= c * d;
    sum <= first_product + second_product;
    count <= count + s[19:0] + s[127];
    parities <= {^{flops, lut_output, wide}, ^ram, ^{odd_word, byte_word}, ^wide_word, ^sum, count[19]};
end
always @(posedge pll_clock) {result, crossed} <= {crossed, ^parities};
OBUFT tristate(.I(result), .T(s[106]), .O(dout));
