"""Compiles formulas to microcode: the typed IR, lowering, scheduling, register allocation and bounds."""
