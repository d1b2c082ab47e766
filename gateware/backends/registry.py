"""Maps a design's `multiplier` to its back end. Only `create_backend` imports Amaranth."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ..commands.formulas import get_formulas
from ..commands.machine import Formulas
from ..curves.curve import Curve
from .binary.parameters import BinaryParameters
from .montgomery.parameters import MontgomeryParameters
from .p25519.parameters import DspBackendParameters, RowBackendParameters
from .parameters import BackendParameters

if TYPE_CHECKING:
    from ..design import Design
    from .base import Backend

MULTIPLIERS: dict[str, type[BackendParameters]] = {
    "dsp": DspBackendParameters,
    "dsp-rows": RowBackendParameters,
    "lut-rows": RowBackendParameters,
    "montgomery": MontgomeryParameters,
    "karatsuba": BinaryParameters,
    "balanced": BinaryParameters,
}


def list_multipliers(curve: Curve) -> list[str]:
    """Return the multipliers that support `curve`. The first is a design file's default."""
    return [name for name, parameters in MULTIPLIERS.items() if parameters.supports_field(curve.field)]


def list_ignored_keys(multiplier: str) -> list[str]:
    """Return the design keys that another back end reads, but that of `multiplier` does not."""
    all_keys = dict.fromkeys(key for parameters in MULTIPLIERS.values() for key in parameters.list_keys())
    used_keys = MULTIPLIERS[multiplier].list_keys()
    return [key for key in all_keys if key not in used_keys]


def create_backend(design: "Design", formulas: Formulas | None = None) -> "Backend":
    """Return the back end of `design` for `formulas`: by default, those that its partition runs."""
    if formulas is None:
        curve_formulas = get_formulas(design.curve)
        formulas = curve_formulas.multiplications if design.partition == "point" else curve_formulas.programs
    parameters = design.backend_parameters
    backend_class: type[Backend] = resolve_name(f"{__package__}.{parameters.backend_path}")
    return backend_class(parameters, formulas)
