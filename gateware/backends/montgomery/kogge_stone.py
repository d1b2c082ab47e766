"""The Kogge-Stone parallel-prefix adder: the carries of n bits in log2(n) levels, with no carry chain."""

from amaranth import Cat, Module, Value, ValueLike

from ..common.wire import create_wire


def add_kogge_stone(m: Module, left: Value, right: Value, carry: ValueLike = 0) -> Value:
    """Return `left + right + carry`, one bit wider than the operands, which have the same width.

    Each level is a few word-wide operations, which a simulator runs much faster than single gates.
    """
    half_sum = create_wire(m, left ^ right, "half_sum")
    # `carry` is inserted below bit 0, so the final bit i of `generate` is the carry into bit i.
    generate = create_wire(m, Cat(Value.cast(carry), left & right), "generate")
    propagate = half_sum.shift_left(1)
    width = len(generate)
    for level in range(len(left).bit_length()):
        span = 1 << level
        generate = create_wire(m, generate | propagate & generate.shift_left(span)[:width], "generate")
        propagate = create_wire(m, propagate & propagate.shift_left(span)[:width], "propagate")
    return create_wire(m, generate ^ half_sum, "sum")
