"""The secure flash controller: the SPI master, access control, the key manager and the partition table."""
