"""Fields, curve parameters, point encodings and scalar rules, with one module for each curve family."""
