// Yosys's models of the block RAMs have only ports and delays. This one follows UG473, for the modes that
// Yosys infers. test_mapped_netlist.py fills in the fields in braces, once for each size.
module RAMB{size}E1 #(
    {init_parameters}
    parameter RAM_MODE = "TDP", WRITE_MODE_A = "WRITE_FIRST", WRITE_MODE_B = "WRITE_FIRST",
    parameter RAM_EXTENSION_A = "NONE", RAM_EXTENSION_B = "NONE", DOA_REG = 0, DOB_REG = 0,
    parameter integer READ_WIDTH_A = 0, READ_WIDTH_B = 0, WRITE_WIDTH_A = 0, WRITE_WIDTH_B = 0,
    parameter [35:0] INIT_A = 0, INIT_B = 0, SRVAL_A = 0, SRVAL_B = 0,
    localparam BYTES = {size} / 9, BITS = 8192 * BYTES
) (
    input CLKARDCLK, CLKBWRCLK, ENARDEN, ENBWREN, RSTRAMARSTRAM, RSTRAMB,
    input REGCEAREGCE, REGCEB, RSTREGARSTREG, RSTREGB,
    input [BYTES + 11:0] ADDRARDADDR, ADDRBWRADDR,
    input [8 * BYTES - 1:0] DIADI, DIBDI,
    input [BYTES - 1:0] DIPADIP, DIPBDIP, WEA,
    input [2 * BYTES - 1:0] WEBWE,
    output [8 * BYTES - 1:0] DOADO, DOBDO,
    output [BYTES - 1:0] DOPADOP, DOPBDOP
);
    localparam SIMPLE = RAM_MODE == "SDP";

    reg [BITS - 1:0] data = {{init_data}};
    reg [BITS / 8 - 1:0] parity = {{init_parity}};

    // A word is 64 data bits under 8 parity bits, whatever the port's width.
    function automatic integer data_bits(integer width);
        return width < 9 ? width : width / 9 * 8;
    endfunction

    function automatic integer base(integer width, integer address);
        return address % BITS & -data_bits(width);
    endfunction

    function automatic [71:0] read(integer width, integer address);
        read = 0;
        for (integer i = 0; i < data_bits(width); i++) read[i] = data[base(width, address) + i];
        for (integer i = 0; i < width / 9; i++) read[64 + i] = parity[base(width, address) / 8 + i];
    endfunction

    task automatic write(integer width, integer address, [63:0] bits, [7:0] parities, [7:0] enables);
        for (integer i = 0; i < data_bits(width); i++)
            if (enables[i / 8]) data[base(width, address) + i] = bits[i];
        for (integer i = 0; i < width / 9; i++)
            if (enables[i]) parity[base(width, address) / 8 + i] = parities[i];
    endtask

    // An initial or reset value has its parity bits just above its data bits.
    function automatic [71:0] word(integer width, [35:0] low, [35:0] high);
        integer bits = data_bits(width > {size} ? {size} : width);
        word = {8'(low >> bits), 64'(low) & ~(-64'd1 << bits)};
        if (width > {size}) word |= {8'(high >> bits << BYTES), (64'(high) & ~(-64'd1 << bits)) << bits};
    endfunction

    reg [71:0] a = word(READ_WIDTH_A, INIT_A, INIT_B), b = word(READ_WIDTH_B, INIT_B, 0);
    assign {DOADO, DOPADOP} = {a[0+:8 * BYTES], a[64+:BYTES]};
    assign {DOBDO, DOPBDOP} = SIMPLE ? {a[8 * BYTES+:8 * BYTES], a[64 + BYTES+:BYTES]}
                                     : {b[0+:8 * BYTES], b[64+:BYTES]};

    // Both ports are in one process, so that a read sees what was there before the other port's write.
    always @(posedge CLKARDCLK or posedge CLKBWRCLK) begin
        if (ENARDEN && (WRITE_MODE_A == "READ_FIRST" || WEA == 0)) a <= read(READ_WIDTH_A, ADDRARDADDR);
        if (ENBWREN && (WRITE_MODE_B == "READ_FIRST" || WEBWE == 0)) b <= read(READ_WIDTH_B, ADDRBWRADDR);
        if (ENARDEN && WEA != 0 && !SIMPLE) begin
            write(WRITE_WIDTH_A, ADDRARDADDR, DIADI, DIPADIP, WEA);
            if (WRITE_MODE_A == "WRITE_FIRST") a <= read(READ_WIDTH_A, ADDRARDADDR);
        end
        if (ENBWREN && WEBWE != 0) begin
            if (WRITE_WIDTH_B > {size})
                write(WRITE_WIDTH_B, ADDRBWRADDR, {DIBDI, DIADI}, {DIPBDIP, DIPADIP}, WEBWE);
            else write(WRITE_WIDTH_B, ADDRBWRADDR, DIBDI, DIPBDIP, WEBWE);
            if (WRITE_MODE_B == "WRITE_FIRST") b <= read(READ_WIDTH_B, ADDRBWRADDR);
        end
        if (ENARDEN && RSTRAMARSTRAM) a <= word(READ_WIDTH_A, SRVAL_A, SRVAL_B);
        if (ENBWREN && RSTRAMB) b <= word(READ_WIDTH_B, SRVAL_B, 0);
        if (DOA_REG || DOB_REG || RAM_EXTENSION_A != "NONE" || CLKBWRCLK && !CLKARDCLK)
            $fatal(1, "output registers, cascades and two clocks are not modelled");
    end
endmodule
