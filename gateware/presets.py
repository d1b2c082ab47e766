"""The named designs."""

from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from .curves.montgomery import X25519
from .curves.nist import BINARY_CURVES
from .design import Design
from .errors import DesignError


def _create_binary_preset(curve_name: str, suffix: str, description: str, **fields: Any) -> Design:
    name = curve_name.replace("-", "").lower() + suffix
    return Design(
        name=name, description=description, curve=BINARY_CURVES[curve_name], multiplier="karatsuba", **fields
    )


def _create_standard_preset(curve_name: str, **overrides: Any) -> Design:
    """Return a design with a LUT RAM and a pipelined multiplier, sized to fit a 35T beside the CPU."""
    digit = overrides.get("digit")
    kind = f"{digit}-bit digits" if digit else "bit-parallel"
    fields = {"cuts": ("operands", "blocks", "result"), "bus_adders": not digit} | overrides
    return _create_binary_preset(
        curve_name, "", f"Karatsuba, {kind}; fits an Arty A7-35T beside the CPU", **fields
    )


#: The buses perform all of a ladder step's additions and squarings, so the multiplier never waits for them.
_FUSED_KEYS: dict[str, Any] = {"ladder": "kummer", "bus_squares": 2, "write_adder": True}
#: With no pipeline and a direct route for each operand, a ladder step takes two or three cycles.
_DIRECT_KEYS: dict[str, Any] = {
    "storage": "flip-flops",
    "bus_adders": False,
    "ladder_registers": True,
}

#: By field size. A digit-serial multiplier is the bottleneck, so additions can take separate cycles. The LUTs
#: of two read ports and of larger power units save more cycles when they are spent on wider digits.
_STANDARD_KEYS: dict[int, dict[str, Any]] = {
    163: {"karatsuba_depth": 3, "powers": (1, 3), "clock_mhz": 90},
    233: {"digit": 117, "karatsuba_depth": 3, "powers": (1, 4), "clock_mhz": 95},
    283: {"digit": 95, "karatsuba_depth": 3, "powers": (1, 2)},
    409: {"digit": 52, "karatsuba_depth": 2, "powers": (1, 3), "clock_mhz": 85},
    571: {"digit": 26, "karatsuba_depth": 1, "powers": (1,)},
}

#: Overrides of `_STANDARD_KEYS` for single curves. `b233` almost fills the FPGA.
_CURVE_OVERRIDES: dict[str, dict[str, Any]] = {
    "B-233": {
        "digit": None,
        "karatsuba_depth": 4,
        "cuts": ("operands", "level1"),
        "powers": (6,),
        "window": 6,
        "clock_mhz": 75,
        **_FUSED_KEYS,
    },
    "K-571": {"clock_mhz": 80},
}

_FAST_PRESETS = [
    _create_binary_preset(
        "B-163",
        "-fast",
        "Three multipliers, 2 cycles a bit; fits an Arty A7-100T",
        multipliers=3,
        karatsuba_depth=3,
        powers=(2, 10),
        registers=8,
        clock_mhz=45,
        **_DIRECT_KEYS,
    ),
    _create_binary_preset(
        "B-233",
        "-fast",
        "Three multipliers, 2 cycles a bit; fits an Arty A7-100T",
        multipliers=3,
        karatsuba_depth=4,
        powers=(3, 14),
        clock_mhz=37.5,
        **_DIRECT_KEYS,
    ),
    _create_binary_preset(
        "B-409",
        "-fast",
        "One bit-parallel multiplier, 6 cycles a bit; fits an Arty A7-100T",
        karatsuba_depth=5,
        cuts=("level1",),
        powers=(1, 6),
        ladder="kummer",
        clock_mhz=40,
        **_DIRECT_KEYS,
    ),
    _create_binary_preset(
        "B-571",
        "-fast",
        "Two multipliers, 3 cycles a bit; fits no Arty",
        multipliers=2,
        karatsuba_depth=5,
        powers=(2, 8, 34),
        clock_mhz=25,
        **_DIRECT_KEYS,
    ),
]

#: The papers' multipliers are not pipelined. docs/figures.md lists their routed clocks.
_PAPER_CLOCK_MHZ = 40

_PAPER_PRESETS = [
    Design(
        name="rashid2022",
        description="Rashid et al. 2022: one Karatsuba multiplier that also squares, 8 registers, two stages",
        curve=BINARY_CURVES["B-233"],
        multiplier="karatsuba",
        karatsuba_depth=4,
        registers=8,
        bus_adders=False,
        bus_registers=True,
    ),
    Design(
        name="rashid2023",
        description="Rashid et al. 2023: adder, squarer and Karatsuba multiplier on a dual-port block RAM",
        curve=BINARY_CURVES["B-233"],
        multiplier="karatsuba",
        karatsuba_depth=3,
        powers=(1,),
        storage="block-ram",
        registers=12,
        bus_adders=False,
    ),
    Design(
        name="nguyen2023",
        description="Nguyen et al. 2023: radix-2 Montgomery multiplier, binary inverter, block RAM, no DSP",
        curve=X25519,
        multiplier="montgomery",
        storage="block-ram",
        registers=9,
        bus_adders=False,
    ),
    *(
        Design(
            name=f"abukhadra-{bits}",
            description=f"Abu Khadra et al.: three {kind} multipliers, with forwarding paths",
            curve=BINARY_CURVES[f"B-{bits}"],
            multiplier="karatsuba",
            multipliers=3,
            digit=digit,
            karatsuba_depth=depth,
            powers=(1,),
            storage="flip-flops",
            registers=8,
            bus_adders=False,
        )
        for bits, kind, digit, depth in [(163, "bit-parallel", None, 3), (409, "digit-serial", 52, 2)]
    ),
    *(
        Design(
            name=f"li2019-{bits}",
            description="Li et al. 2019: two balanced multipliers, 3 cycles a bit, and three power units",
            curve=BINARY_CURVES[f"B-{bits}"],
            multiplier="balanced",
            multipliers=2,
            karatsuba_depth=1,
            powers=(1, 2, 5),
            storage="flip-flops",
            bus_adders=False,
        )
        for bits in (163, 571)
    ),
]

PRESETS = {
    design.name: design
    for design in [
        Design(
            name="x25519",
            curve=X25519,
            divsteps=True,
            window=3,
            description="75 DSPs; fits an Arty A7-35T beside the CPU",
        ),
        Design(
            name="x25519-fast",
            description="225 DSPs; fits an Arty A7-100T",
            curve=X25519,
            passes=1,
            divsteps=True,
            window=3,
            ladder="shallow",
            clock_mhz=80,
        ),
        Design(
            name="x25519-small",
            description="15 DSPs and the fewest LUTs",
            curve=X25519,
            multiplier="dsp-rows",
            digit=24,
            bus_adders=False,
            clock_mhz=106.25,
        ),
        Design(
            name="x25519-nodsp",
            description="No DSP; fits an Arty A7-35T beside the CPU",
            curve=X25519,
            multiplier="lut-rows",
            digit=26,
            divsteps=True,
            bus_adders=False,
            clock_mhz=93.75,
        ),
        *(
            _create_standard_preset(name, **_STANDARD_KEYS[curve.bits] | _CURVE_OVERRIDES.get(name, {}))
            for name, curve in BINARY_CURVES.items()
        ),
        *_FAST_PRESETS,
        *(replace(paper, clock_mhz=_PAPER_CLOCK_MHZ) for paper in _PAPER_PRESETS),
    ]
}
DEFAULT_PRESET = "x25519"


def get_preset(name: str) -> Design:
    """Return the preset `name`, ignoring case. Raise `DesignError` if there is none."""
    key = name.strip().lower()
    if key not in PRESETS:
        choices = get_close_matches(key, PRESETS) or PRESETS
        raise DesignError(f"there is no design named {name!r}; try {', '.join(choices)}")
    return PRESETS[key]
