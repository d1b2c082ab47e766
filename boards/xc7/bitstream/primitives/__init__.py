"""The configuration bits and pins of the primitives other than LUTs, flip-flops and carry chains."""
