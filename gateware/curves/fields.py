"""Finite fields on Python integers."""

from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class PrimeField:
    modulus: int

    @property
    def bits(self) -> int:
        return self.modulus.bit_length()

    def reduce(self, a: int) -> int:
        return a % self.modulus

    def add(self, a: int, b: int) -> int:
        return self.reduce(a + b)

    def subtract(self, a: int, b: int) -> int:
        return self.reduce(a - b)

    def multiply(self, a: int, b: int) -> int:
        return self.reduce(a * b)

    def square(self, a: int) -> int:
        return self.multiply(a, a)


@dataclass(frozen=True)
class BinaryField:
    """GF(2^`bits`) in a polynomial basis, in which x^`bits` is the sum of x^t for t in `taps`."""

    bits: int
    taps: tuple[int, ...]

    def reduce(self, a: int) -> int:
        while high := a >> self.bits:
            a ^= high << self.bits
            for tap in self.taps:
                a ^= high << tap
        return a

    def add(self, a: int, b: int) -> int:
        return a ^ b

    subtract = add

    def multiply(self, a: int, b: int) -> int:
        product = 0
        for bit in f"{b:b}":
            product = product << 1 ^ a if bit == "1" else product << 1
        return self.reduce(product)

    def square(self, a: int) -> int:
        # Squaring interleaves the bits with zeros, as parsing the binary digits in base 4 does.
        return self.reduce(int(f"{a:b}", 4))

    def divide(self, a: int, b: int) -> int:
        """Return `a / b` by Euclid's algorithm. Its time depends on `b`, so use it only for constants."""
        u, v, quotient, cofactor = b, sum(1 << tap for tap in (self.bits, *self.taps)), a, 0
        while u > 1:
            if (shift := u.bit_length() - v.bit_length()) < 0:
                u, v, quotient, cofactor, shift = v, u, cofactor, quotient, -shift
            u, quotient = u ^ v << shift, quotient ^ cofactor << shift
        return self.reduce(quotient) if u else 0

    def square_times(self, a: int, count: int) -> int:
        for _ in range(count):
            a = self.square(a)
        return a

    @cached_property
    def trace_mask(self) -> int:
        """The bits whose parity is an element's trace. Newton's identities yield the trace of each x^k."""
        traces = [self.bits % 2]
        for k in range(1, self.bits):
            gaps = [self.bits - tap for tap in self.taps]
            traces.append((sum(traces[k - gap] for gap in gaps if gap < k) + k * (k in gaps)) % 2)
        return sum(trace << k for k, trace in enumerate(traces))


Field = PrimeField | BinaryField
