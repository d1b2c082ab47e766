"""Selects a curve's formulas by its family."""

from collections.abc import Callable
from typing import Any

from ..curves.curve import Curve, CurveFamily
from . import binary_ecdh, x25519_ecdh
from .machine import CurveFormulas

_FORMULA_FACTORIES: dict[CurveFamily, Callable[[Any], CurveFormulas]] = {
    CurveFamily.MONTGOMERY: lambda _: x25519_ecdh.FORMULAS,
    CurveFamily.BINARY: binary_ecdh.create_formulas,
}


def get_formulas(curve: Curve) -> CurveFormulas:
    return _FORMULA_FACTORIES[curve.family](curve)
