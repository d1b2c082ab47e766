"""Helpers that assign an expression to a named signal."""

from amaranth import Module, Signal, Value


def create_wire(m: Module, value: Value, name: str) -> Signal:
    """Return a signal equal to `value`. Amaranth rebuilds an expression at each use, but not a signal."""
    signal = Signal(len(value), name=name)
    m.d.comb += signal.eq(value)
    return signal


def delay_value(m: Module, value: Value, cycle_count: int, name: str = "delayed") -> Value:
    """Return `value` after `cycle_count` registers."""
    for _ in range(cycle_count):
        register = Signal(len(value), name=name)
        m.d.sync += register.eq(value)
        value = register
    return value
