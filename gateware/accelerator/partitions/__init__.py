"""The partitions in which the CPU holds the keys: their peripherals, and their compiler targets."""
