"""The design keys that every back end reads. Importing a `parameters` module does not import Amaranth."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import ClassVar

from ..commands.formulas import get_formulas
from ..curves.curve import Curve
from ..curves.fields import Field
from ..validation import check_value

MAX_REGISTER_COUNT = 24


@dataclass(frozen=True, kw_only=True)
class BackendParameters(ABC):
    """The fields are the design keys that a back end reads, as `Design` documents them."""

    #: The `Backend` that takes these parameters, as `module:class` relative to this package.
    backend_path: ClassVar[str]
    storage_choices: ClassVar[tuple[str, ...]] = ("lut-ram", "block-ram")

    curve: Curve
    multiplier: str
    ladder: str
    masked_swap: bool
    storage: str
    registers: int | None
    bus_adders: bool
    bus_registers: bool

    # Optional features of the datapath. A back end that supports one redeclares it as a field.
    window = 0
    bus_squares = 0
    write_adder = False
    ladder_registers = False

    @classmethod
    def list_keys(cls) -> list[str]:
        return [field.name for field in fields(cls)]

    @staticmethod
    @abstractmethod
    def supports_field(field: Field) -> bool: ...

    @property
    def read_delay(self) -> int:
        """The cycles from a register's address to its value on an operand bus."""
        return int(self.bus_registers or self.storage == "block-ram")

    def validate(self) -> None:
        """Raise `DesignError` if a key has an invalid value."""
        self.check_key("storage", self.storage_choices)
        if self.registers is not None:
            self.check_key("registers", range(1, MAX_REGISTER_COUNT + 1))
        self.check_key("ladder", get_formulas(self.curve).ladders)
        if self.storage == "block-ram":
            self.check_key("bus_adders", [False], "in a block RAM, which has two ports")
        if self.storage != "lut-ram":
            self.check_key("bus_registers", [False], f"with {self.storage}")

    def check_key(self, key: str, choices: Collection[object], context: str = "") -> None:
        """Raise `DesignError` unless `key` has one of `choices`. By default, `context` names the curve."""
        check_value(key, getattr(self, key), choices, context or f"on {self.curve.name}")

    def check_multiplier_key(self, key: str, choices: Collection[object]) -> None:
        self.check_key(key, choices, f"with the {self.multiplier} multiplier")
