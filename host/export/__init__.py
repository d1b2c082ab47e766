"""Exports the accelerator alone, for integration into another system."""

#: The start of LiteX's uncached address range.
DEFAULT_BASE_ADDRESS = 0x8000_0000
