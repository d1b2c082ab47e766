"""The LiteX SoC, its firmware build and its simulator."""
