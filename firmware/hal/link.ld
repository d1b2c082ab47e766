OUTPUT_ARCH(riscv)
ENTRY(_start)
INCLUDE regions.ld

SECTIONS
{
    .text : {
        /* Not under .text, where a function named reset would share its section. */
        KEEP(*(.reset))
        /* Placed contiguously, the inner loops cannot evict each other from the direct-mapped cache. */
        *(.text.hot .text.hot.*)
        *(.text .text.*)
        *(.rodata .rodata.* .srodata .srodata.*)
        . = ALIGN(16);
    } > rom

    .stack (NOLOAD) : {
        stack_bottom = .;
        . += LENGTH(stack) - SIZEOF(.auxiliary);
        stack_top = .;
    } > stack

    .auxiliary (NOLOAD) : {
        *(.bss.auxiliary)
        . = ALIGN(16);
        auxiliary_end = .;
    } > stack

    /* An app has the RAM that the variables leave. It comes first, so that its stack overflows into unmapped
       addresses. The alignments of app_ram_end and app_code_start are those of the memory protection. */
    .app_ram (NOLOAD) : {
        app_ram_start = .;
        . += (LENGTH(sram) - SIZEOF(.data) - SIZEOF(.bss)) & ~31;
        app_ram_end = .;
    } > sram

    .data : ALIGN(16) {
        data_start = .;
        *(.data .data.* .sdata .sdata.*)
        . = ALIGN(16);
        data_end = .;
    } > sram AT > rom
    data_image = LOADADDR(.data);

    .bss (NOLOAD) : {
        *(.bss.large)
        small_bss_start = .;
        *(.sbss .sbss.*)
        *(.bss .bss.* COMMON)
        . = ALIGN(16);
        bss_end = .;
    } > sram

    /* The small variables within 2 KiB of this address are accessed with one instruction. */
    __global_pointer$ = small_bss_start + 0x800;
    app_code_start = ALIGN(data_image + SIZEOF(.data), 256);
    app_code_end = ORIGIN(rom) + LENGTH(rom);

    /DISCARD/ : { *(.eh_frame .comment) }
}
