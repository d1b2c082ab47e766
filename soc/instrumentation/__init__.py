"""Measurements of the RTL in Verilator: the activity monitor, the leakage test and fault injection."""
