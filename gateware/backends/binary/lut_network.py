"""Sums polynomials over GF(2) in a minimum of LUTs.

For a complete XOR tree, Yosys uses a third more LUTs than the inputs need. The sums are therefore packed
here. Each level of LUTs is a separate module, in which every output bit has at most six inputs, so
synthesis has only one mapping. The logic stays word-wide, which Verilator simulates quickly.
"""

from dataclasses import replace
from functools import reduce
from operator import xor

from amaranth import Const, Module, Signal, Value

from .polynomial import Polynomial, Term, Word

LUT_INPUT_COUNT = 6
#: The prefix of the name of each submodule that synthesis must not flatten.
LUT_LAYER_PREFIX = "lut_layer"


class LutNetwork:
    def __init__(self, m: Module) -> None:
        self.m = m
        self._layers: dict[int, Module] = {}
        self._product_rows: dict[tuple[Word, int], Signal] = {}
        self._sums: dict[Polynomial, Polynomial] = {}
        self._registers: dict[Polynomial, Polynomial] = {}

    def build_sum(self, polynomial: Polynomial) -> Polynomial:
        """Return `polynomial` as a single term. Its logic is built once, however often it is used."""
        if polynomial not in self._sums:
            self._sums[polynomial] = self._build_tree(polynomial)
        return self._sums[polynomial]

    def build_value(self, polynomial: Polynomial) -> Value:
        (term,) = self.build_sum(polynomial).terms
        return _align_term(term, term.word.value)

    def build_register(self, polynomial: Polynomial, name: str, *, reset_less: bool) -> Polynomial:
        """Return `polynomial` delayed by one cycle."""
        if polynomial not in self._registers:
            register = Signal(len(polynomial), name=name, reset_less=reset_less)
            self.m.d.sync += register.eq(self.build_value(polynomial))
            self._registers[polynomial] = Polynomial.from_value(register) & polynomial.mask
        return self._registers[polynomial]

    def _build_tree(self, polynomial: Polynomial) -> Polynomial:
        if [term.word.input_count for term in polynomial.terms] in ([], [1]):
            return polynomial
        level = 0
        while max(polynomial.count_inputs()) > LUT_INPUT_COUNT:
            packed, remainder = _pack_luts(polynomial, level)
            if packed.terms:
                polynomial = remainder + self._build_luts(packed)
            else:
                level += 1
        return self._build_luts(polynomial)

    def _build_luts(self, polynomial: Polynomial) -> Polynomial:
        level = polynomial.level + 1
        if level not in self._layers:
            self.m.submodules[f"{LUT_LAYER_PREFIX}{level}"] = self._layers[level] = Module()
        low = min(term.columns.start for term in polynomial.terms)
        total = Signal(len(polynomial) - low, name="total")
        values = [_align_term(term, self._build_word(term.word, level)) for term in (polynomial >> low).terms]
        self._layers[level].d.comb += total.eq(reduce(xor, values))
        return Polynomial.from_value(total, level) << low & polynomial.mask

    def _build_word(self, word: Word, level: int) -> Value:
        """Return `word`'s value for the layer `level`. A partial product is rebuilt in each layer."""
        if word.input_count == 1:
            return word.value
        if (word, level) not in self._product_rows:
            self._product_rows[word, level] = row = Signal(len(word.value), name="row")
            self._layers[level].d.comb += row.eq(word.value)
        return self._product_rows[word, level]


def _pack_luts(polynomial: Polynomial, level: int) -> tuple[Polynomial, Polynomial]:
    """Return the terms for one LUT in each coefficient that needs several, and the remaining terms.

    Only terms up to `level` are packed. A LUT reduces six inputs to one. It takes fewer only if that does
    not increase the coefficient's LUT count.
    """
    input_counts = polynomial.count_inputs()
    lut_loads = [0] * len(input_counts)
    candidate_masks = []
    terms = sorted(polynomial.terms, key=lambda term: (-term.word.input_count, term.word.level))
    for term in terms:
        candidate_mask = 0
        for column in term.columns if term.word.level <= level else ():
            if term.mask >> column & 1 and lut_loads[column] + term.word.input_count <= LUT_INPUT_COUNT:
                lut_loads[column] += term.word.input_count
                candidate_mask |= 1 << column
        candidate_masks.append(candidate_mask)
    packed_columns = sum(
        (count > LUT_INPUT_COUNT and load >= (count - 2) % (LUT_INPUT_COUNT - 1) + 2) << column
        for column, (count, load) in enumerate(zip(input_counts, lut_loads, strict=True))
    )
    masks = [(term, mask & packed_columns) for term, mask in zip(terms, candidate_masks, strict=True)]
    return (
        Polynomial(tuple(replace(term, mask=mask) for term, mask in masks if mask)),
        Polynomial(tuple(replace(term, mask=term.mask ^ mask) for term, mask in masks if term.mask ^ mask)),
    )


def _align_term(term: Term, word: Value) -> Value:
    """Return `word` with the shift and the mask of `term` applied."""
    low, high = term.columns.start, term.columns.stop
    bits, mask = word[low - term.shift : high - term.shift], term.mask >> low
    return (bits & Const(mask) if mask & mask + 1 else bits).shift_left(low)
