"""The accelerator: formulas, compiler, datapath and peripheral."""
