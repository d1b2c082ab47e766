"""Utilities that the SoC, the board flow and the host share."""
