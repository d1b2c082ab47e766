"""The entropy source, its health tests and the DRBG."""
