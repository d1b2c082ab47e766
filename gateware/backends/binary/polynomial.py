"""Polynomials over GF(2) as unevaluated sums, so that shifting, slicing and adding build no logic."""

from dataclasses import dataclass, replace

from amaranth import Value


@dataclass(frozen=True, eq=False)
class Word:
    value: Value
    #: The number of LUTs in series before `value`.
    level: int = 0
    #: The LUT inputs that each bit takes: 2 for a partial product that the LUT computes.
    input_count: int = 1


@dataclass(frozen=True)
class Term:
    """`word << shift & mask`, where `shift` may be negative."""

    word: Word
    shift: int
    mask: int

    @property
    def columns(self) -> range:
        """The range from the lowest set bit of `mask` to the highest."""
        return range((self.mask & -self.mask).bit_length() - 1, self.mask.bit_length())


@dataclass(frozen=True)
class Polynomial:
    terms: tuple[Term, ...] = ()

    @staticmethod
    def from_value(value: Value, level: int = 0, input_count: int = 1) -> "Polynomial":
        return Polynomial((Term(Word(value, level, input_count), 0, (1 << len(value)) - 1),))

    def __len__(self) -> int:
        return self.mask.bit_length()

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial(self.terms + other.terms)

    def __lshift__(self, amount: int) -> "Polynomial":
        return Polynomial(
            tuple(Term(term.word, term.shift + amount, term.mask << amount) for term in self.terms)
        )

    def __rshift__(self, amount: int) -> "Polynomial":
        terms = (self & -1 << amount).terms
        return Polynomial(tuple(Term(term.word, term.shift - amount, term.mask >> amount) for term in terms))

    def __and__(self, mask: int) -> "Polynomial":
        return Polynomial(
            tuple(replace(term, mask=term.mask & mask) for term in self.terms if term.mask & mask)
        )

    def split(self, degree: int) -> tuple["Polynomial", "Polynomial"]:
        """Return the remainder and the quotient of a division by x^`degree`."""
        return self & (1 << degree) - 1, self >> degree

    @property
    def mask(self) -> int:
        """The coefficients that can be nonzero."""
        mask = 0
        for term in self.terms:
            mask |= term.mask
        return mask

    @property
    def level(self) -> int:
        return max(term.word.level for term in self.terms)

    def count_inputs(self) -> list[int]:
        """Return the number of LUT inputs that the terms of each coefficient take."""
        counts = [0] * len(self)
        for term in self.terms:
            for column in term.columns:
                counts[column] += term.word.input_count * (term.mask >> column & 1)
        return counts
