"""Derives the exact integer that a netlist computes, as a polynomial in its inputs, with bounds.

Truncation is exact too: a signal that may be too narrow gains a term for the bits that it drops. An identity
between the polynomials therefore proves that no bit is dropped.
"""

import operator
from dataclasses import dataclass, replace
from functools import reduce

from eccsoc.gateware.compiler.interval import Interval
from eccsoc.gateware.compiler.limbs import LIMB_BITS

from .polynomials import BIT, Atom, Polynomial
from .unrolling import Unrolling, is_concrete, to_integer

_BITWISE = {
    "$and": lambda a, b: a * b,
    "$or": lambda a, b: a + b - a * b,
    "$xor": lambda a, b: a + b - a * b * 2,
}


@dataclass(eq=False)
class Number:
    """A symbolic bit is a pair of a `Number` and a bit index in its two's complement."""

    value: Polynomial
    bound: Interval
    #: For a bitwise function of other numbers: the function, applied to one bit of every input.
    function: Polynomial | None = None

    @classmethod
    def cast(cls, value):
        value = Polynomial.cast(value)
        return cls(value, value.compute_bound())

    def __add__(self, other):
        return Number(self.value + other.value, self.bound + other.bound)

    def __sub__(self, other):
        return Number(self.value - other.value, self.bound - other.bound)

    def __mul__(self, other):
        return Number(self.value * other.value, self.bound * other.bound)

    def __lshift__(self, amount):
        return Number(self.value * (1 << amount), self.bound.shift_left(amount))

    @property
    def sign_index(self):
        return self.bound.signed_bits - 1

    def tighten_bound(self):
        """Return the number with a bound that excludes the terms which have cancelled."""
        a, b = self.bound, self.value.compute_bound()
        return Number(self.value, Interval(max(a.low, b.low), min(a.high, b.high)))

    def to_bits(self, width):
        sign = (self, self.sign_index) if self.bound.low < 0 else 0
        return [(self, index) if index < self.sign_index else sign for index in range(width)]


def is_within(inner, outer):
    return outer.merge(inner) == outer


class IntegerUnrolling(Unrolling):
    """Starts from the power-on state. An input that nothing drives holds any value."""

    def __init__(self, netlist):
        super().__init__(netlist)
        self._atoms, self._origins, self._halves, self._shifted, self._words = {}, {}, {}, {}, {}
        self._cancelling = set()
        #: The original bits of each masked value, keyed by the masked bits and the mask.
        self._unmasked = {}
        self._signals = {net for name, nets in netlist.wires.items() if name[0] != "$" for net in nets}
        #: Polynomials that are never negative.
        self.facts = []

    def create_unknown_bit(self, net):
        if net in self.netlist.initial:
            return int(self.netlist.initial[net])
        return Number.cast(Atom(BIT)), 0

    def _get_atom(self, key, bound, definition=None, *, cancels=False):
        atom = self._atoms.setdefault(key, Atom(bound, definition))
        if cancels:
            self._cancelling.add(atom)
        return Polynomial.cast(atom)

    def _get_quotient(self, number, shift):
        """Return an atom for `number >> shift`. Shifts compose to the same atom, so truncations cancel."""
        bound = number.bound.shift_right(shift)
        if bound.low == bound.high:
            return Number.cast(bound.low)
        if not shift or number.bound == Interval(-1, 0):
            return number
        dividend, previous_shift = self._origins.get(number.value.key, (number.value.key, 0))
        value = self._get_atom((dividend, previous_shift + shift), bound)
        self._origins[value.key] = dividend, previous_shift + shift
        return Number(value, bound)

    def _halve(self, number):
        """Return `number >> 1` with its even terms exact, because adders carry and round in a low bit."""
        even_half = Polynomial((monomial, coefficient >> 1) for monomial, coefficient in number.value)
        odd = Polynomial(
            (monomial, 1) for monomial, coefficient in number.value if monomial and coefficient & 1
        )
        half = self._get_quotient(Number.cast(odd), 1).value
        return Number(
            even_half + (odd - half if number.value.constant & 1 else half), number.bound.shift_right(1)
        )

    def _shift_right(self, number, shift):
        number, previous_shift = self._shifted.get(number, (number, 0))
        shift = min(previous_shift + shift, number.sign_index)
        if shift == number.sign_index and number.bound.low >= 0:
            return Number.cast(0)
        if not shift:
            return number
        if number not in self._halves:
            self._halves[number] = self._abbreviate(self._halve(number))
        quotient = replace(self._get_quotient(self._halves[number], shift - 1))
        self._shifted[quotient] = number, shift
        return quotient

    def _truncate(self, number, width, signed=False):
        bound = Interval.from_signed_width(width) if signed else Interval(0, (1 << width) - 1)
        if is_within(number.bound, bound):
            return number
        congruent = Number.cast(number.value.drop_multiples(1 << width))
        if is_within(congruent.bound, bound):
            return congruent
        dropped = self._shift_right(number, width)
        value = (
            number - ((self._shift_right(number, width - 1) - dropped if signed else dropped) << width)
        ).value
        self.facts += [value - bound.low, value * -1 + bound.high]
        # A sign extension, and the few bits that bypass an adder, stay expanded so that they can cancel.
        return (
            self._abbreviate(Number(value, bound))
            if LIMB_BITS <= width <= number.sign_index
            else Number(value, bound)
        )

    def _iterate_runs(self, bits):
        """Yield each run of one number's bits: its index, its width, whether it is last, and its source."""
        index = 0
        while index < len(bits):
            end = index + 1
            if is_concrete([bits[index]]):
                while end < len(bits) and is_concrete([bits[end]]):
                    end += 1
                number = Number.cast(to_integer(bits[index:end], signed=end == len(bits)))
            else:
                source, low = bits[index]
                while end < len(bits) and bits[end] == (source, min(low + end - index, source.sign_index)):
                    end += 1
                number = self._shift_right(source, low)
            yield index, end - index, end == len(bits), number
            index = end

    def to_number(self, bits, *, exact=True, abbreviate=False):
        """Return `bits` as a signed number. Unless `exact`, it is only congruent modulo 2^len(bits)."""
        while bits[1:] and bits[-1] == bits[-2]:
            bits, exact = bits[:-1], True
        zeros = next((index for index, bit in enumerate(bits) if bit != 0), 0)
        parts = [
            (self._truncate(part, width, signed=is_last) if exact or not is_last else part) << index
            for index, width, is_last, part in self._iterate_runs(bits[zeros:])
        ]
        total = reduce(operator.add, parts).tighten_bound()
        return (self._abbreviate(total) if abbreviate else total) << zeros

    def _abbreviate(self, number):
        """Replace `number` by one atom, which preserves its bound, unless its terms must cancel later."""
        atoms = number.value.atoms
        if not atoms or atoms & self._cancelling:
            return number
        return Number(self._get_atom(("name", number.value.key), number.bound, number.value), number.bound)

    def _get_flag(self, bit):
        """Return `bit` as a polynomial in atoms that are bits."""
        number = self.to_number([bit, 0])
        if number.value.atoms <= self._cancelling:
            return number.value
        return self._get_atom(("flag", number.value.key), BIT, number.value, cancels=True)

    def _select(self, bit, a, b):
        change = b.value - a.value
        # The constant term uses `bit` in the same form as an adder's carry-in, so that the two cancel.
        step = (
            self._get_flag(bit) * (change - change.constant)
            + self.to_number([bit, 0]).value * change.constant
        )
        return Number(a.value + step, a.bound.merge(b.bound))

    def evaluate_symbolic(self, cell, A, B=(), S=()):
        width = len(cell.output)
        match cell.type:
            case "$add" | "$sub" | "$mul":
                operands = (
                    self.to_number(bits, exact=False, abbreviate=cell.type == "$mul") for bits in (A, B)
                )
                return getattr(operator, cell.type[1:])(*operands).tighten_bound().to_bits(width)
            case "$mux":
                options = (self.to_number(bits, exact=False, abbreviate=True) for bits in (A, B))
                return self._select(S[0], *options).to_bits(width)
            case "$not":
                return self._apply_bitwise("$xor", A, [1] * width)
            case "$reduce_or" | "$reduce_bool":
                return self._test_nonzero(self.to_number([*A, 0])).to_bits(width)
        bits = self._apply_bitwise(cell.type, A, B)
        if cell.type == "$xor":
            self._unmasked[*bits, *B] = A
        if cell.output[0] in self._signals and not is_concrete(bits[:1]):
            # A function ends at a named signal, so that it has at most the three inputs of a full adder.
            bits[0][0].function = None
        return bits

    def _test_nonzero(self, number):
        flag = Number.cast(Atom(BIT))
        self.facts += [number.value - flag.value, flag.value * number.bound.high - number.value]
        return flag

    def _apply_bitwise(self, cell_type, A, B):
        width = len(A)
        if all(0 in pair for pair in zip(A, B, strict=True)):
            return [0 if cell_type == "$and" else a or b for a, b in zip(A, B, strict=True)]
        if cell_type == "$xor" and (*A, *B) in self._unmasked:
            return self._unmasked[*A, *B]
        if width == 1 and cell_type == "$or":
            return self._test_nonzero(self.to_number([*A, 0]) + self.to_number([*B, 0])).to_bits(1)
        if width == 1:
            return Number(_BITWISE[cell_type](self._get_flag(A[0]), self._get_flag(B[0])), BIT).to_bits(1)
        if cell_type == "$xor" and len(set(B)) == 1:
            a = self.to_number(A, exact=False, abbreviate=True)
            return self._select(B[0], a, Number.cast(-1) - a).to_bits(width)
        return self._apply_to_words(
            _BITWISE[cell_type](self._get_function(A), self._get_function(B))
        ).to_bits(width)

    def _get_function(self, bits):
        """Return the bitwise function of `bits`. A full adder's input has one atom for an arbitrary bit."""
        source = None if is_concrete(bits[:1]) else bits[0][0]
        if source and source.function and bits == source.to_bits(len(bits)):
            return source.function
        number = self.to_number(bits, exact=False, abbreviate=True)
        atom = self._atoms.setdefault(("bit of", number.value.key), Atom(BIT))
        self._words[atom] = number
        return Polynomial.cast(atom if number.value.terms else 0)

    def _apply_to_words(self, function):
        """Return `function` of complete words: a sum of ANDs, with the same coefficients as for one bit."""
        words = {atom: self._words[atom] for atom in function.atoms}
        bound = Interval.from_signed_width(
            max((word.bound.signed_bits for word in words.values()), default=1)
        )
        total = Polynomial()
        for monomial, coefficient in function:
            term = self._get_atom(monomial, bound, cancels=True) if monomial[1:] else words[monomial[0]].value
            total += term * coefficient
        return Number(total, bound, function)
