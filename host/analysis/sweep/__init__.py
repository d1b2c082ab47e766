"""Measures a grid of designs."""
