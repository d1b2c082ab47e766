"""The design keys of the binary back end, and the parameters of its multiplier."""

from dataclasses import dataclass
from math import ceil

from ...compiler.target import Timing
from ...curves.binary import BinaryCurve
from ...curves.fields import BinaryField, Field
from ...validation import check_values
from ..parameters import BackendParameters


@dataclass(frozen=True, kw_only=True)
class BinaryMultiplierParameters:
    field: BinaryField
    #: The bits of the right operand that are processed in one cycle.
    digit_width: int
    #: How many times the operands are halved.
    split_depth: int = 0
    #: Whether a split keeps all four block products, in place of Karatsuba's three.
    is_balanced: bool = False
    #: The members of `possible_stages` that have a pipeline register.
    pipeline_stages: tuple[str, ...] = ()

    @property
    def possible_stages(self) -> tuple[str, ...]:
        """In order from input to output. `level1` follows the first recombination."""
        levels = (f"level{level + 1}" for level in range(self.split_depth))
        return "operands", "sums", "blocks", *levels, "product", "result"

    @property
    def max_split_depth(self) -> int:
        """The depth at which blocks still have at least two bits."""
        return max(self.digit_width.bit_length() - 3, 0)

    @property
    def digit_count(self) -> int:
        return ceil(self.field.bits / self.digit_width)

    @property
    def timing(self) -> Timing:
        return Timing(latency=self.digit_count + len(self.pipeline_stages), interval=self.digit_count)

    @property
    def min_lut_count(self) -> int:
        """A LUT computes at most three bit products."""
        ratio = 1 if self.is_balanced else 3 / 4
        return int(self.field.bits * self.digit_width * ratio**self.split_depth / 3)


@dataclass(frozen=True, kw_only=True)
class BinaryParameters(BackendParameters):
    backend_path = "binary.backend:BinaryBackend"
    storage_choices = (*BackendParameters.storage_choices, "flip-flops")

    curve: BinaryCurve
    multipliers: int
    window: int
    digit: int | None
    karatsuba_depth: int
    cuts: tuple[str, ...]
    powers: tuple[int, ...]
    ladder_registers: bool
    bus_squares: int
    write_adder: bool

    @staticmethod
    def supports_field(field: Field) -> bool:
        return isinstance(field, BinaryField)

    @property
    def multiplier_parameters(self) -> BinaryMultiplierParameters:
        return BinaryMultiplierParameters(
            field=self.curve.field,
            digit_width=self.digit or self.curve.bits,
            split_depth=self.karatsuba_depth,
            is_balanced=self.multiplier == "balanced",
            pipeline_stages=self.cuts,
        )

    def validate(self) -> None:
        on_curve = f"on {self.curve.name}"
        self.check_multiplier_key("window", [0, *range(4, 9)])
        self.check_key("multipliers", range(1, 7))
        if self.digit is not None:
            self.check_key("digit", range(1, self.curve.bits + 1))
        self.check_key("karatsuba_depth", range(self.multiplier_parameters.max_split_depth + 1))
        check_values("cuts", self.cuts, self.multiplier_parameters.possible_stages, on_curve)
        check_values("powers", self.powers, range(1, self.curve.bits), on_curve)
        super().validate()
        self.check_key("bus_squares", range(3))
        self.check_key("write_adder", (False, True))
        if self.read_delay:
            self.check_key("write_adder", [False], "if a register read takes a cycle")
        if self.storage == "block-ram":
            self.check_key("bus_squares", [0], "in a block RAM")
        if self.storage != "flip-flops":
            self.check_key("ladder_registers", [False], f"with {self.storage}")
