"""The accelerator's commands, their formulas and the integer model, in plain Python."""
