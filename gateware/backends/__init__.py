"""The field arithmetic in hardware: one back end for each number representation."""
