"""The design keys of the two back ends for GF(2^255 - 19)."""

from dataclasses import dataclass

from ...curves.fields import Field
from ...curves.montgomery import X25519
from ..parameters import BackendParameters

#: The divisors of the limb count.
PASS_COUNTS = (1, 3, 5, 15)
#: A digit holds a complete limb and its sign. It fits a DSP's port, or is Booth rows of at most two limbs.
DIGIT_WIDTHS = {"dsp-rows": range(18, 26), "lut-rows": tuple(range(18, 35, 2))}


@dataclass(frozen=True, kw_only=True)
class LimbBackendParameters(BackendParameters):
    window: int
    divsteps: bool

    @staticmethod
    def supports_field(field: Field) -> bool:
        return field == X25519.field

    def validate(self) -> None:
        self.check_multiplier_key("window", range(5))
        super().validate()


@dataclass(frozen=True, kw_only=True)
class DspBackendParameters(LimbBackendParameters):
    backend_path = "p25519.backend:DspBackend"

    passes: int

    def validate(self) -> None:
        self.check_multiplier_key("bus_adders", [True])
        self.check_key("passes", PASS_COUNTS)
        super().validate()


@dataclass(frozen=True, kw_only=True)
class RowBackendParameters(LimbBackendParameters):
    backend_path = "p25519.backend:RowBackend"

    digit: int

    def validate(self) -> None:
        self.check_multiplier_key("digit", DIGIT_WIDTHS[self.multiplier])
        super().validate()
