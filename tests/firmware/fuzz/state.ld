/* Gathers the variables of the firmware and the harness, but not those of libFuzzer's archives, for engine.c. */
SECTIONS
{
    .state : ALIGN(64)
    {
        state_begin = .;
        :*(.data .data.* .bss .bss.*)
        . = ALIGN(8);
        state_end = .;
    }
}
INSERT AFTER .data;
