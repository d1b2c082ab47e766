// Samples the testbench at the falling edge, when every register has settled. It drives no signal.
module activity_monitor;
    import "DPI-C" function void activity_monitor_step(
        input int bus_transfer_count,
        input bit is_accelerator_transfer,
        input bit is_cycle_counter_read,
        input bit is_awake,
        input bit is_accelerator_busy,
        input int program_counter
    );

    `define CPU testbench.soc.VexRiscv
    int program_counter;
    always @(negedge testbench.sys_clk) begin
        if (`CPU.writeBack_arbitration_isValid) program_counter = `CPU.writeBack_PC;
        activity_monitor_step(
            int'(`CPU.iBusWishbone_STB && `CPU.iBusWishbone_ACK) + int'(`CPU.dBusWishbone_STB && `CPU.dBusWishbone_ACK),
            testbench.soc.eccsoc_accelerator.wb_ack,
            `CPU.execute_arbitration_isFiring && `CPU.execute_IS_CSR && `CPU.execute_CsrPlugin_csr_3072,
            !testbench.idle,
            testbench.soc.eccsoc_accelerator.busy,
            program_counter
        );
    end
endmodule

bind testbench activity_monitor activity_monitor ();
