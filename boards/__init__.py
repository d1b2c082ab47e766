"""The Arty A7 boards: synthesis, place and route, timing and loading."""
