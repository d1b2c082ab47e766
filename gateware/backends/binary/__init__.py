"""The back end for GF(2^m)."""
