"""The Python API of a board or a simulator."""
