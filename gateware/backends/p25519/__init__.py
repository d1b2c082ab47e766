"""The back end for GF(2^255 - 19) on lazy limbs."""
