"""The host's side of the wire protocol."""
