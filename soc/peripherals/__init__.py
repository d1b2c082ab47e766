"""The SoC's peripherals: Migen modules, and LiteX wrappers of the Amaranth components."""
