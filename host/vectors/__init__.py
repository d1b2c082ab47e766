"""Reads and runs test vectors."""
