"""Derives every coefficient of the linear or bilinear map over GF(2) that a netlist computes."""

from functools import reduce
from typing import NamedTuple

from .unrolling import Unrolling


class Linear(NamedTuple):
    """The sum of the bits of `operand` that are set in `mask`."""

    operand: str
    mask: int


class Bilinear(NamedTuple):
    """An index into the list of products and sums."""

    node: int


def iterate_set_bits(mask):
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


class BilinearUnrolling(Unrolling):
    """A bit is None if it has neither form, or depends on an undriven input or on the state at cycle 0."""

    def __init__(self, netlist):
        super().__init__(netlist)
        self._nodes = []

    def drive_operand(self, name):
        self.drive(name, 0, [Linear(name, 1 << index) for index in range(len(self.netlist.wires[name]))])

    def create_unknown_bit(self, net):
        return None

    def evaluate_symbolic(self, cell, A, B=(), S=()):
        match cell.type:
            case "$xor":
                return list(map(self._add_bits, A, B))
            case "$and":
                return list(map(self._multiply_bits, A, B))
            case "$mux":
                return [
                    self._add_bits(a, self._multiply_bits(S[0], self._add_bits(a, b)))
                    for a, b in zip(A, B, strict=True)
                ]
            case "$reduce_xor":
                return [reduce(self._add_bits, A)]
        return [None] * len(cell.output)

    def _add_node(self, a, b):
        self._nodes.append((a, b))
        return Bilinear(len(self._nodes) - 1)

    def _add_bits(self, a, b):
        if a == 0 or b == 0:
            return b if a == 0 else a
        if type(a) is type(b) is Bilinear:
            return self._add_node(a, b)
        if type(a) is type(b) is Linear and a.operand == b.operand:
            return Linear(a.operand, a.mask ^ b.mask) if a != b else 0
        return None

    def _multiply_bits(self, a, b):
        if a == 0 or b == 0:
            return 0
        if a == 1 or b == 1:
            return b if a == 1 else a
        if type(a) is type(b) is Linear and a.operand != b.operand:
            return self._add_node(*sorted([a, b]))
        return None

    def compute_basis_images(self, bits):
        """Return, for each i, the value of the linear `bits` when `left` is x^i."""
        assert all(type(bit) is Linear and bit.operand == "left" for bit in bits), "not linear"
        images = [0] * len(self.netlist.wires["left"])
        for index, bit in enumerate(bits):
            for source in iterate_set_bits(bit.mask):
                images[source] |= 1 << index
        return images

    def compute_basis_products(self, bits):
        """Return, for each i and j, the value of the bilinear `bits` when `left` is x^i and `right` is x^j.

        The traversal is backwards, so each node needs only the set of outputs that it reaches, not a matrix.
        """
        assert all(type(bit) is Bilinear for bit in bits), "not bilinear"
        output_masks = [0] * len(self._nodes)
        for index, bit in enumerate(bits):
            output_masks[bit.node] ^= 1 << index
        table = [[0] * len(self.netlist.wires["right"]) for _ in self.netlist.wires["left"]]
        for a, b in reversed(self._nodes):
            outputs = output_masks.pop()
            if type(a) is Bilinear:
                output_masks[a.node] ^= outputs
                output_masks[b.node] ^= outputs
            else:
                columns = list(iterate_set_bits(b.mask))
                for row in iterate_set_bits(a.mask):
                    for column in columns:
                        table[row][column] ^= outputs
        return table
