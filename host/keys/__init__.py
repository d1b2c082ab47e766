"""Reads and writes key files."""
