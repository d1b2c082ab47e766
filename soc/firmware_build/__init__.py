"""Builds the firmware, and reads its ELF files."""
