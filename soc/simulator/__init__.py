"""The SoC in Verilator: its build, its process and its device models."""
