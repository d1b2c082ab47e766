"""The CPU clock frequency and the default baud rate, shared by the firmware, the boards and the host."""

CPU_HZ = 80_000_000
#: An exact divisor of both the CPU clock and the baud clock of the Arty's FT2232H.
BAUD = 1_000_000
