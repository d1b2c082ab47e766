"""Polynomials over the integers, whose variables are atoms: integers within known bounds."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from eccsoc.gateware.compiler.interval import Interval

BIT = Interval(0, 1)


@dataclass(eq=False)
class Atom:
    bound: Interval
    #: The polynomial that the atom abbreviates, if any.
    definition: "Polynomial | None" = None
    serial_number: int = field(default_factory=count().__next__)

    def __lt__(self, other):
        return self.serial_number < other.serial_number


class Polynomial:
    """Maps each monomial, a sorted tuple of atoms, to its coefficient."""

    def __init__(self, terms=()):
        total = defaultdict(int)
        for monomial, coefficient in terms:
            total[monomial] += coefficient
        self.terms = {monomial: coefficient for monomial, coefficient in total.items() if coefficient}

    @classmethod
    def cast(cls, value):
        if isinstance(value, Polynomial):
            return value
        return cls([((value,), 1) if isinstance(value, Atom) else ((), value)])

    def __iter__(self):
        return iter(self.terms.items())

    def __add__(self, other):
        return Polynomial([*self, *self.cast(other)])

    def __sub__(self, other):
        return self + other * -1

    def __mul__(self, other):
        if isinstance(other, int):
            return Polynomial((monomial, coefficient * other) for monomial, coefficient in self)
        # The square of a bit equals the bit.
        return Polynomial(
            (tuple(sorted([*a, *(atom for atom in b if atom not in a or atom.bound != BIT)])), x * y)
            for a, x in self
            for b, y in other
        )

    @property
    def key(self):
        return frozenset(self)

    @property
    def atoms(self):
        return {atom for monomial in self.terms for atom in monomial}

    @property
    def constant(self):
        return self.terms.get((), 0)

    def drop_multiples(self, modulus):
        return Polynomial(term for term in self if term[1] % modulus)

    def expand_atoms(self):
        """Return the polynomial with each atom replaced by its definition."""
        terms = []
        for monomial, coefficient in self:
            product = Polynomial.cast(coefficient)
            for atom in monomial:
                product *= atom.definition.expand_atoms() if atom.definition else Polynomial.cast(atom)
            terms += product
        return Polynomial(terms)

    def compute_bound(self):
        """Return an interval for the value. Bits with equal cofactors are summed first, as in a digit."""
        factors = defaultdict(lambda: Interval(0, 0))
        for monomial, coefficient in self:
            cofactors = tuple(atom for atom in monomial if atom.bound != BIT)
            factors[cofactors] += Interval.cast(coefficient) * (
                Interval(1, 1) if cofactors == monomial else BIT
            )
        total = Interval(0, 0)
        for cofactors, product in factors.items():
            for atom in cofactors:
                product *= atom.bound
            total += product
        return total
