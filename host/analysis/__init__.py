"""Checks and measurements of a device."""
