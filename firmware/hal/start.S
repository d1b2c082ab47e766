// The reset vector. Interrupts stay off in machine mode: there they only wake the CPU from `wfi`.

    // Zeroes the 16-byte blocks from `start` to below `end`.
    .macro zero_range start, end
    la t0, \start
    la t1, \end
    j 4f
3:  sw zero, 0(t0)
    sw zero, 4(t0)
    sw zero, 8(t0)
    sw zero, 12(t0)
    addi t0, t0, 16
4:  bltu t0, t1, 3b
    .endm

    .section .reset, "ax"
    .global _start
_start:
    .option push
    .option norelax
    la gp, __global_pointer$
    .option pop
    la sp, stack_top
    la t0, trap
    csrw mtvec, t0

    // A reset keeps the contents of both RAMs, which may include session keys and plaintext.
    zero_range app_ram_start, bss_end
    zero_range stack_bottom, auxiliary_end

    la t0, data_start
    la t1, data_end
    la t2, data_image
    j 2f
1:  lw t3, 0(t2)
    sw t3, 0(t0)
    addi t2, t2, 4
    addi t0, t0, 4
2:  bltu t0, t1, 1b

    call main

    .balign 4
trap:
    la sp, stack_top
    tail board_halt
