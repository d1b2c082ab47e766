"""The add-rotate-XOR (ARX) unit, a peripheral apart from the accelerator for BLAKE2s and ChaCha20."""
