/* An app's image. The build defines app_code_start, app_code_end, app_ram_start and app_ram_end from the node's. */
OUTPUT_ARCH(riscv)
ENTRY(_start)

MEMORY
{
    rom : ORIGIN = app_code_start, LENGTH = app_code_end - app_code_start
    sram : ORIGIN = app_ram_start, LENGTH = app_ram_end - app_ram_start
}

MIN_STACK_BYTES = 6K;

SECTIONS
{
    .text : {
        KEEP(*(.entry))
        /* The code that has the user's source lines. */
        user_code_start = .;
        *app.o(.text .text.*)
        user_code_end = .;
        *(.text .text.*)
        *(.rodata .rodata.* .srodata .srodata.*)

        . = ALIGN(4);
        __preinit_array_start = .;
        KEEP(*(.preinit_array))
        __preinit_array_end = .;
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        __init_array_end = .;
        __fini_array_start = .;
        __fini_array_end = .;
    } > rom

    /* The stack is lowest, so that an overflow leaves the app's RAM. It has all the free RAM unless there is a
       heap. The 128 bytes are for the padding between the sections below. */
    .stack (NOLOAD) : {
        free_bytes = ABSOLUTE(LENGTH(sram) - SIZEOF(.data) - SIZEOF(.tdata) - SIZEOF(.tbss) - SIZEOF(.bss) - 128);
        . += DEFINED(sbrk) || free_bytes > LENGTH(sram) ? MIN_STACK_BYTES : MAX(MIN_STACK_BYTES, free_bytes & ~15);
        app_stack_top = .;
    } > sram

    .data : ALIGN_WITH_INPUT { *(.data .data.* .sdata .sdata.*) } > sram AT > rom
    .tdata : ALIGN_WITH_INPUT { *(.tdata .tdata.*) } > sram AT > rom
    .tbss (NOLOAD) : { *(.tbss .tbss.* .tcommon) } > sram
    app_data_start = ADDR(.data);
    app_data_end = ADDR(.tdata) + SIZEOF(.tdata);
    app_data_image = LOADADDR(.data);
    app_thread_data = SIZEOF(.tdata) ? ADDR(.tdata) : ADDR(.tbss);

    /* The linker gives .tbss no addresses of its own. */
    .thread_bss (NOLOAD) : { . = ADDR(.tbss) + SIZEOF(.tbss); } > sram
    .bss (NOLOAD) : { *(.sbss .sbss.* .bss .bss.* COMMON) } > sram

    __heap_start = ADDR(.bss) + SIZEOF(.bss);
    __heap_end = app_ram_end;

    /DISCARD/ : { *(.eh_frame .comment .fini_array .fini_array.*) }
}
