"""Commands that start or use a lab or a node."""
