"""The self-checking test bench: testbench.v, with a design's register map and known answers filled in."""

from collections.abc import Sequence
from pathlib import Path

from ..gateware.accelerator import registers as reg
from ..gateware.bus.registers import COORDINATE_STRIDE, WORD_BITS
from ..gateware.commands.operations import PEER_KEY, PRIVATE_KEY, PUBLIC_POINT, SHARED_SECRET, Operation
from ..gateware.commands.self_test import compute_known_answers
from ..gateware.design import Design

TEMPLATE = Path(__file__).with_name("testbench.v")


def generate_testbench(design: Design) -> str:
    """Return the Verilog of the test bench for `design`."""
    curve = design.curve
    bits = curve.element_words * WORD_BITS
    point_bits = bits * len(curve.coordinates)

    def format_point(coordinates: Sequence[int]) -> str:
        packed = sum(value << bits * index for index, value in enumerate(coordinates))
        return f"{point_bits}'h{packed:x}"

    known_answers = compute_known_answers(curve)
    words = {
        **{register.name: register.offset for register in (*reg.REGISTERS, *reg.WINDOWS)},
        **{f"OPERATION_{operation.name}": operation.value for operation in Operation},
        **{f"ERRORS_{name}": reg.ERRORS[name].mask for name in ("UNSEEDED", "EMPTY_SLOT")},
        "STATUS_SEEDED": reg.STATUS["SEEDED"].mask,
        "COMMAND_SLOT_SHIFT": reg.COMMAND["SLOT"].shift,
        "ID_VALUE": reg.MAGIC << reg.ID["MAGIC"].shift | reg.VERSION,
        "COORDINATE_STRIDE": COORDINATE_STRIDE,
        "TIMEOUT_CYCLES": reg.CYCLES["COUNT"].mask,
    }
    definitions = {name: f"32'h{word:x}" for name, word in words.items()} | {
        "SLOT": design.key_slots - 1,
        "WORDS": curve.element_words,
        "POINT_BITS": point_bits,
        "PRIVATE_KEY": f"{bits}'h{known_answers[PRIVATE_KEY][0]:x}",
        "PUBLIC_KEY": format_point(known_answers[PUBLIC_POINT]),
        "PEER_KEY": format_point(known_answers[PEER_KEY]),
        "SECRET": f"{bits}'h{known_answers[SHARED_SECRET][0]:x}",
    }
    lines = (f"localparam {name} = {value};" for name, value in definitions.items())
    return TEMPLATE.read_text().replace("// DEFINITIONS", "\n    ".join(lines))
