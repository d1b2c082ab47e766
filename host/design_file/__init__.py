"""Reads and writes designs as TOML files."""
