"""Static timing analysis from Project X-Ray's delays. docs/timing.md describes the method."""
