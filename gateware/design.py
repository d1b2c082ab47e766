"""One point in the design space."""

from dataclasses import dataclass

from .backends.parameters import BackendParameters
from .backends.registry import MULTIPLIERS, list_ignored_keys, list_multipliers
from .commands.machine import STANDARD_LADDER
from .curves.curve import Curve
from .errors import DesignError
from .validation import check_value, describe_mismatch

#: In order of increasing hardware.
PARTITIONS = ("software", "field", "point", "dedicated")


@dataclass(frozen=True, kw_only=True)
class Design:
    """Each field is a key of a design file, and its comment is the help text that the file shows.

    The back end that `multiplier` selects validates the keys that it reads. The other back ends' keys must
    have their default values.
    """

    #: The name in tables and in the device's own report.
    name: str
    description: str = ""
    #: X25519, or one of the ten NIST binary curves.
    curve: Curve

    #: For X25519, `dsp`, `dsp-rows`, `lut-rows` or `montgomery`. Otherwise `karatsuba` or `balanced`.
    multiplier: str = "dsp"
    #: The number of multipliers, on a binary curve.
    multipliers: int = 1
    #: The cycles that the `dsp` multiplier spends on one multiplication. It has 225 / `passes` DSPs.
    passes: int = 3
    #: Whether a `dsp` or rows multiplier has a divsteps inverter. If not, inversion uses Fermat's theorem.
    divsteps: bool = False
    #: The key bits for each look-up in the table that computes public keys, or 0 to use the ladder.
    #: X25519 allows up to 4, and a binary curve from 4 to 8.
    window: int = 0
    #: The bits of one operand that a rows or binary multiplier processes in a cycle. None (binary): all bits.
    digit: int | None = None
    #: How many times a binary multiplier halves its operands before it uses schoolbook multiplication.
    karatsuba_depth: int = 0
    #: The positions of a binary multiplier's pipeline registers: any of `operands`, `sums`, `blocks`,
    #: `level1` up to its Karatsuba depth, `product` and `result`.
    cuts: tuple[str, ...] = ()
    #: A binary field's power units, each as its number of squarings. A single squaring uses the buses if they
    #: have `bus_squares`, or else a unit listed here as 1, or else the multiplier.
    powers: tuple[int, ...] = ()
    #: The ladder step's formulas: `standard`; `shallow` (X25519), with one more multiplication and a shorter
    #: critical path; or `kummer` (binary curves), which needs only six multiplications and no other
    #: operation with `bus_squares` and `write_adder`.
    ladder: str = STANDARD_LADDER
    #: Whether the ladder's two points exchange registers at random, so that no address reveals the key.
    masked_swap: bool = True

    #: The register file: `lut-ram`, `block-ram`, or (binary curves) `flip-flops`, which gives the ladder step
    #: direct routes.
    storage: str = "lut-ram"
    #: The maximum number of working registers. None: as many as the shortest schedule needs.
    registers: int | None = None
    #: With `flip-flops`, whether the ladder step's temporaries have extra registers, which no bus reaches.
    ladder_registers: bool = False
    #: Whether each operand bus has an adder for two registers. If not, the adder is a functional unit.
    bus_adders: bool = True
    #: How many times a binary curve's operand bus can square its value, after its adder.
    bus_squares: int = 0
    #: Whether a binary curve's write bus can add a register to a multiplication's result.
    write_adder: bool = False
    #: Whether a `lut-ram` has a pipeline register on each operand bus.
    bus_registers: bool = False

    #: How much of an exchange is in hardware: `software`, `field`, `point` or `dedicated`.
    partition: str = "dedicated"
    #: The number of private keys that the accelerator holds.
    key_slots: int = 4
    #: The accelerator's clock frequency on a board, which reported times also assume.
    clock_mhz: float = 100

    def __post_init__(self) -> None:
        on_curve = f"on {self.curve.name}"
        check_value("multiplier", self.multiplier, list_multipliers(self.curve), on_curve)
        for key in list_ignored_keys(self.multiplier):
            value, default = getattr(self, key), getattr(Design, key)
            if (tuple(value) if isinstance(value, list) else value) != default:
                raise DesignError(
                    f"{key} must be {'empty' if default == () else repr(default)} with the {self.multiplier} "
                    f"multiplier, not {value!r}; that multiplier does not use it"
                )
        self.backend_parameters.validate()
        check_value("partition", self.partition, PARTITIONS, on_curve)
        check_value("key_slots", self.key_slots, range(4, 9), on_curve)
        if not 1 <= self.clock_mhz <= 1000:
            raise DesignError(f"clock_mhz must be {describe_mismatch(self.clock_mhz, range(1, 1001), 'MHz')}")

    @property
    def backend_parameters(self) -> BackendParameters:
        """The values of the keys that the design's back end reads."""
        parameter_class = MULTIPLIERS[self.multiplier]
        return parameter_class(**{key: getattr(self, key) for key in parameter_class.list_keys()})
