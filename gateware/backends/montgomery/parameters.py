"""The design keys of the bit-serial Montgomery back end."""

from dataclasses import dataclass

from ...curves.fields import Field, PrimeField
from ..parameters import BackendParameters


@dataclass(frozen=True, kw_only=True)
class MontgomeryParameters(BackendParameters):
    backend_path = "montgomery.backend:MontgomeryBackend"

    @staticmethod
    def supports_field(field: Field) -> bool:
        return isinstance(field, PrimeField)

    def validate(self) -> None:
        self.check_multiplier_key("bus_adders", [False])
        super().validate()
