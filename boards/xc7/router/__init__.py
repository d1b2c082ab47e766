"""A timing-driven router, which improves on the routes of nextpnr. docs/timing.md describes it."""
