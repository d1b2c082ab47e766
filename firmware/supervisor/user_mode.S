// user_mode_run of user_mode.h. The trap vector points here only while user code runs, so a trap in machine mode
// still halts the node.

#define MSTATUS_MPP 0x1800
#define FRAME_BYTES 80
// By number: ra, gp and the callee-saved registers; and all but sp and a0.
#define NODE_REGISTERS 1, 3, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27
#define USER_REGISTERS 1, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
// Offsets in the node's frame, after its 14 registers.
#define CONTEXT 56
#define TRAP_VECTOR 60
#define USER_A0 64

    .macro transfer_node_registers operation
    .set offset, 0
    .irp n, NODE_REGISTERS
    \operation x\n, offset(sp)
    .set offset, offset + 4
    .endr
    .endm

    .macro transfer_user_registers operation
    .irp n, USER_REGISTERS
    \operation x\n, 4 * \n(a0)
    .endr
    .endm

    .text
    .global user_mode_run
user_mode_run:
    addi sp, sp, -FRAME_BYTES
    transfer_node_registers sw
    la t0, on_trap
    csrrw t0, mtvec, t0
    sw t0, TRAP_VECTOR(sp)
    sw a0, CONTEXT(sp)
    csrw mscratch, sp

    li t0, MSTATUS_MPP
    csrc mstatus, t0
    lw t0, 0(a0)
    csrw mepc, t0
    transfer_user_registers lw
    lw sp, 4 * 2(a0)
    lw a0, 4 * 10(a0)
    mret

    .balign 4
on_trap:
    csrrw sp, mscratch, sp
    sw a0, USER_A0(sp)
    lw a0, CONTEXT(sp)
    transfer_user_registers sw
    lw t0, USER_A0(sp)
    sw t0, 4 * 10(a0)
    csrr t0, mscratch
    sw t0, 4 * 2(a0)
    csrr t0, mepc
    sw t0, 0(a0)

    lw t0, TRAP_VECTOR(sp)
    csrw mtvec, t0
    csrr a0, mcause
    csrr a1, mtval
    transfer_node_registers lw
    addi sp, sp, FRAME_BYTES
    ret
