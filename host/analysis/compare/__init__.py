"""Compares the partitions of a design, or the papers with the presets."""
