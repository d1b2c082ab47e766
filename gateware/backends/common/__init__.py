"""The units and helpers that several back ends share."""
