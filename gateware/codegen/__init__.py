"""Generates Verilog, C and the register page."""
