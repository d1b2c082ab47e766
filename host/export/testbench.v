// Checks eccsoc_accelerator through its bus. It prints PASS, or else FAIL and ends with an error.
/* verilator lint_off WIDTH */

module eccsoc_testbench;
    // DEFINITIONS

    reg clk = 0, core_clk = 0, rst = 1;
    always #5 clk = !clk;
    always #4 core_clk = !core_clk;

    reg [9:0] wb_adr = 0;
    reg [31:0] wb_dat_w = 0;
    reg wb_cyc = 0, wb_we = 0, noise_valid = 0, noise_sample = 0;
    wire [31:0] wb_dat_r;
    wire wb_ack, irq, busy;

    eccsoc_accelerator accelerator (
        .clk(clk), .rst(rst), .core_clk(core_clk), .core_rst(rst),
        .wb_adr(wb_adr), .wb_dat_w(wb_dat_w), .wb_dat_r(wb_dat_r), .wb_sel(4'b1111),
        .wb_cyc(wb_cyc), .wb_stb(wb_cyc), .wb_we(wb_we), .wb_ack(wb_ack),
        .irq(irq), .busy(busy), .noise_valid(noise_valid), .noise_sample(noise_sample)
    );

    // For simulation only: in hardware, predictable samples make the keys predictable.
    always @(negedge core_clk) if (noise_valid) noise_sample <= ^$random;

    task check(input condition, input [8*64-1:0] description);
        if (condition !== 1'b1) begin
            $display("FAIL: %0s", description);
            $fatal(1);
        end
    endtask

    reg [31:0] word;
    integer wait_cycles;
    task transfer(input write, input [31:0] offset, input [31:0] data);
        begin
            @(negedge clk) {wb_cyc, wb_we, wb_adr, wb_dat_w} = {1'b1, write, offset[11:2], data};
            @(negedge clk);
            for (wait_cycles = 0; wb_ack === 0 && wait_cycles < 100; wait_cycles = wait_cycles + 1)
                @(negedge clk);
            check(wb_ack, "the bus acknowledges");
            word = wb_dat_r;
            @(negedge clk) wb_cyc = 0;
        end
    endtask

    // Leaves the command's errors in `word`.
    task run_command(input [31:0] operation);
        begin
            transfer(1, ACKNOWLEDGE, 0);
            repeat (4) @(negedge clk);
            check(!irq, "the interrupt falls once it is acknowledged");
            transfer(1, COMMAND, operation | SLOT << COMMAND_SLOT_SHIFT);
            for (wait_cycles = 0; irq === 0 && wait_cycles < TIMEOUT_CYCLES; wait_cycles = wait_cycles + 1)
                @(negedge clk);
            check(irq, "the command ends with an interrupt");
            transfer(0, ERRORS, 0);
        end
    endtask

    function [31:0] get_word_offset(input integer index);
        get_word_offset = index / WORDS * COORDINATE_STRIDE + index % WORDS * 4;
    endfunction

    integer i;
    task exchange(input [POINT_BITS-1:0] point);
        begin
            for (i = 0; i < POINT_BITS / 32; i = i + 1)
                transfer(1, PEER + get_word_offset(i), point[32*i+:32]);
            run_command(OPERATION_ECDH);
        end
    endtask

    reg [POINT_BITS-1:0] result;
    task read_result;
        for (i = 0; i < POINT_BITS / 32; i = i + 1) begin
            transfer(0, RESULT + get_word_offset(i), 0);
            result[32*i+:32] = word;
        end
    endtask

    integer cycles;
    initial begin
        repeat (8) @(negedge clk);
        rst = 0;
        transfer(0, ID, 0);
        check(word == ID_VALUE, "ID has the magic number and the map's version");
        transfer(1, INTERRUPT, 1);
        for (wait_cycles = 0; busy === 1 && wait_cycles < TIMEOUT_CYCLES; wait_cycles = wait_cycles + 1)
            @(negedge clk);
        $display("Seeding");
        run_command(OPERATION_GENERATE);
        check(word == ERRORS_UNSEEDED, "no key is generated without entropy");
        noise_valid = 1;
        word = 0;
        for (i = 0; !(word & STATUS_SEEDED) && i < 2000; i = i + 1) transfer(0, STATUS, 0);
        check((word & STATUS_SEEDED) != 0, "the entropy source seeds the DRBG");

        run_command(OPERATION_LOAD);
        for (i = 0; i < WORDS; i = i + 1) transfer(1, KEY, PRIVATE_KEY[32*i+:32]);
        transfer(0, KEY, 0);
        check(word == 0, "the key cannot be read back");

        $display("Computing a public key");
        run_command(OPERATION_PUBLIC_KEY);
        check(word == 0, "the public key is computed without an error");
        read_result;
        check(result == PUBLIC_KEY, "the public key matches the known answer");

        $display("Exchanging");
        exchange(PEER_KEY);
        check(word == 0, "the peer's key is accepted");
        read_result;
        check(result[32*WORDS-1:0] == SECRET, "the shared secret matches the known answer");
        transfer(0, CYCLES, 0);
        cycles = word;

        $display("Exchanging with an invalid point");
        exchange(0);
        check(word != 0, "the point 0 is rejected");
        read_result;
        check(result == 0, "a rejected exchange leaves no result");
        transfer(0, CYCLES, 0);
        check(word == cycles, "an exchange's cycle count does not depend on the point");

        run_command(OPERATION_WIPE);
        run_command(OPERATION_PUBLIC_KEY);
        check(word == ERRORS_EMPTY_SLOT, "a wiped slot is empty");

        $display("PASS: an exchange takes %0d cycles", cycles);
        $finish;
    end
endmodule
