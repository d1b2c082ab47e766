"""Assembles a bitstream, and checks what it configures against the netlist."""
