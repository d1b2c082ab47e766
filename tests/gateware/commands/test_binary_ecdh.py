"""The binary formulas on integers. The host's tests check the RTL against OpenSSL and NIST's vectors."""

import random

import pytest

from eccsoc.gateware.commands.model import FormulaRejected, run_program
from eccsoc.gateware.commands.program import FormulaErrorCode, Program
from eccsoc.gateware.curves.nist import BINARY_CURVES

for_all_curves = pytest.mark.parametrize("curve", BINARY_CURVES.values(), ids=BINARY_CURVES)


def add_affine(curve, p, q):
    """Apply the affine group law, which shares no code with the ladder."""
    field, (x1, y1), (x2, y2) = curve.field, p, q

    def divide(a, b):
        for _ in range(field.bits - 1):
            b = field.square(b)
            a = field.multiply(a, b)
        return a

    slope = x1 ^ divide(y1, x1) if p == q else divide(y1 ^ y2, x1 ^ x2)
    x = field.square(slope) ^ slope ^ x1 ^ x2 ^ curve.a
    return x, field.multiply(slope, x1 ^ x) ^ x ^ y1


def compute_point(curve, program, key=1, peer=(0, 0), mask=0x1234567, **options):
    return tuple(run_program(curve, program, key, mask=mask, x=peer[0], y=peer[1], **options).values())


@for_all_curves
def test_public_key_extreme_keys(curve):
    base = curve.base_x, curve.base_y
    for key, (x, y) in (1, base), (2, add_affine(curve, base, base)):
        assert compute_point(curve, Program.PUBLIC_KEY, key) == (x, y)
        assert compute_point(curve, Program.PUBLIC_KEY, curve.subgroup_order - key) == (x, x ^ y)


@for_all_curves
def test_ecdh_invalid_point_error_codes(curve):
    x, y = base = curve.base_x, curve.base_y
    order_two_point = 0, curve.sqrt_b
    cases = {
        (x | 1 << curve.bits, y): FormulaErrorCode.OUT_OF_RANGE,
        (x, y ^ 1): FormulaErrorCode.OFF_CURVE,
        (0, 0): FormulaErrorCode.OFF_CURVE,
        order_two_point: FormulaErrorCode.LOW_ORDER,
        add_affine(curve, base, order_two_point): FormulaErrorCode.OUTSIDE_SUBGROUP,
    }
    if curve.cofactor == 4:
        cases |= dict.fromkeys([(1, 0), add_affine(curve, base, (1, 0))], FormulaErrorCode.OUTSIDE_SUBGROUP)
    for peer, error_code in cases.items():
        with pytest.raises(FormulaRejected) as raised:
            compute_point(curve, Program.ECDH, 5, peer)
        assert raised.value.error_code == error_code


@for_all_curves
def test_decompress_both_points(curve):
    x, y = curve.base_x, curve.base_y
    assert {compute_point(curve, Program.DECOMPRESS, peer=(x, bit)) for bit in (0, 1)} == {(x, y), (x, x ^ y)}


@for_all_curves
def test_kummer_ladder_matches_standard_ladder(curve):
    for key in 1, curve.subgroup_order - 1, random.Random(0).randrange(curve.subgroup_order):
        public_key = compute_point(curve, Program.PUBLIC_KEY, key)
        assert compute_point(curve, Program.PUBLIC_KEY, key, ladder="kummer") == public_key
    arguments = curve, Program.COFACTOR_ECDH, key, public_key
    assert compute_point(*arguments, ladder="kummer") == compute_point(*arguments)


@pytest.mark.parametrize(("name", "window"), [("B-233", 6), ("K-163", 4), ("B-163", 7), ("B-283", 5)])
def test_table_matches_ladder_for_any_blind(name, window):
    curve = BINARY_CURVES[name]
    n = curve.subgroup_order
    for key in 1, 2, 2**window - 1, n // 2, n // 2 + 1, n - 1, random.Random(0).randrange(n):
        arguments = curve, Program.PUBLIC_KEY, key
        masks = (1 << 100 | blind for blind in (0, 1, 0x5A5A, 0xFFFF))
        assert {compute_point(*arguments, window=window, mask=mask) for mask in masks} == {
            compute_point(*arguments)
        }


def test_table_exceptional_addition_fails_only_for_its_blind():
    curve = BINARY_CURVES["B-233"]
    recoding = curve.get_recoding(6)
    last_row = range(recoding.sum_bits + recoding.blind_bits)[-6:]
    # With a blind of zero, twice the last entry is the sum of the weights that its bits subtract.
    bits = (
        i for i in range(recoding.sum_bits - 1) if any((i - j) % recoding.blind_bits == 0 for j in last_row)
    )
    arguments = curve, Program.PUBLIC_KEY, sum(2**i for i in bits) % curve.subgroup_order
    with pytest.raises(FormulaRejected) as raised:
        compute_point(*arguments, window=6, mask=1 << 100)
    assert raised.value.error_code == FormulaErrorCode.FAULT
    assert compute_point(*arguments, window=6) == compute_point(*arguments)
