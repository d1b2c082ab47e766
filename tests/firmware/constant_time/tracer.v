// Hashes the address that the CPU fetches in every cycle from reset, and that of every load and store. It writes both
// hashes and the cycle to the file +traces= whenever the firmware reads its cycle counter.
module tracer;
    `define CPU testbench.soc.VexRiscv
    longint unsigned cycle_count = 0, fetch_hash = 0, access_hash = 0;
    string name;
    int file;

    function automatic longint unsigned mix_hash(longint unsigned hash, int unsigned word);
        hash = (hash ^ 64'(word)) * 64'h9e3779b97f4a7c15;
        return hash ^ hash >> 32;
    endfunction

    initial if ($value$plusargs("traces=%s", name)) file = $fopen(name, "w");

    always @(posedge testbench.sys_clk)
        if (!testbench.sys_rst) begin
            cycle_count <= cycle_count + 1;
            fetch_hash <= mix_hash(fetch_hash, `CPU.IBusCachedPlugin_fetchPc_pcReg);
            if (`CPU.memory_arbitration_isValid && `CPU.memory_MEMORY_ENABLE)
                access_hash <= mix_hash(access_hash, `CPU.memory_REGFILE_WRITE_DATA);
            if (`CPU.execute_arbitration_isFiring && `CPU.execute_IS_CSR && `CPU.execute_CsrPlugin_csr_3072) begin
                $fdisplay(file, "%0d %0d %0d", cycle_count, fetch_hash, access_hash);
                $fflush(file);
            end
        end
endmodule

bind testbench tracer tracer ();
