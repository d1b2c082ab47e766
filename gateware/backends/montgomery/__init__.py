"""The bit-serial Montgomery back end."""
