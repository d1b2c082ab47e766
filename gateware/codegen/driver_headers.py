"""Generates the headers that the accelerator's driver is compiled against."""

from ..accelerator import registers as reg
from ..accelerator.key_range import count_generated_top_bits, has_key_range
from ..accelerator.partitions import registers as coprocessor_registers
from ..bus.registers import COORDINATE_STRIDE, count_words
from ..commands.formulas import get_formulas
from ..commands.operations import list_operations
from ..commands.self_test import compute_known_answers
from ..commands.spec import OperandType
from ..curves.curve import Curve
from ..curves.encoding import PointEncoding
from ..curves.fields import BinaryField
from ..design import Design
from .c_formulas import compute_half_trace_table, generate_formula_header, has_half_trace_table
from .c_syntax import Definitions, format_header, format_initializer, format_string, format_words
from .register_headers import REGISTER_SECTION_TITLE, list_field_definitions, list_map_definitions


def _list_design_definitions(design: Design) -> Definitions:
    curve = design.curve
    yield "DESIGN_NAME", format_string(design.name)
    yield "CURVE_NAME", format_string(curve.name)
    yield "NOISE_NAME", format_string(curve.noise_name)
    yield "PARTITION_NAME", format_string(design.partition)
    yield "DEDICATED", int(design.partition == "dedicated")
    yield "CLOCK_HZ", f"{round(design.clock_mhz * 1e6)}u"
    yield "KEY_SLOTS", design.key_slots
    yield "SEC1", int(curve.encoding is PointEncoding.SEC_1)
    yield "KEY_IS_CLAMPED", int(not has_key_range(curve))
    yield "COORDINATE_COUNT", len(curve.coordinates)
    yield "ELEMENT_BITS", curve.bits
    yield "ELEMENT_BYTES", curve.element_bytes
    yield "ELEMENT_WORDS", curve.element_words
    yield "PUBLIC_KEY_BYTES", curve.point_bytes


def _list_register_definitions(partition: str) -> Definitions:
    yield "MAGIC", f"{coprocessor_registers.MAGICS.get(partition, reg.MAGIC):#x}u"
    yield "VERSION", reg.VERSION
    yield "COORDINATE_STRIDE", f"{COORDINATE_STRIDE:#x}u"
    if partition == "dedicated":
        yield from list_map_definitions(reg.REGISTER_MAP)
        yield "ERRORS_FAILURES", f"{reg.FAILURE_MASK:#010x}u"
    else:
        yield from list_map_definitions(coprocessor_registers.REGISTER_MAPS[partition])
        # The driver's software controller uses the same opcodes and error flags as the hardware's.
        yield from reg.REGISTER_MAP.constants.items()
        yield from list_field_definitions(reg.ERRORS)


def _list_self_test_definitions(curve: Curve) -> Definitions:
    for operand, components in compute_known_answers(curve).items():
        if operand.type is OperandType.POINT:
            encoded = curve.encode_point(components)
        else:
            encoded = curve.encode_integer(components[0])
        words = format_words(int.from_bytes(encoded, "little"), count_words(8 * len(encoded)))
        yield f"SELF_TEST_{operand.name.upper()}", words


def _list_curve_definitions(design: Design) -> Definitions:
    curve = design.curve
    yield "TOP_BIT", curve.top_bit
    yield "KEY_MASK", format_words(curve.key_mask, curve.element_words)
    yield "KEY_ADDEND", format_words(curve.scalar_offset, curve.element_words)
    if has_key_range(curve):
        yield "ORDER", format_words(curve.subgroup_order, curve.element_words)
        yield "GENERATED_TOP_BITS", count_generated_top_bits(curve)
    if isinstance(curve.field, BinaryField):
        yield "TAPS", format_initializer(curve.field.taps)
        yield "TRACE_MASK", format_words(curve.field.trace_mask, curve.element_words)
        if has_half_trace_table(design):
            rows = (
                format_words(value, curve.element_words) for value in compute_half_trace_table(curve.field)
            )
            yield "HALF_TRACES", format_initializer(rows)


def _list_command_definitions(curve: Curve) -> Definitions:
    """Yield the program numbers, and the initializer of `command_specs` in driver/partitions/keys.c."""
    for program in get_formulas(curve).programs:
        yield f"PROGRAM_{program.name}", program.value
    yield "HAS_VALIDATION", int(get_formulas(curve).validation is not None)
    entries = []
    for operation in list_operations(curve):
        spec = operation.spec
        members = {
            "program": "NO_PROGRAM" if spec.program is None else f"ECC_PROGRAM_{spec.program.name}",
            "slot_action": f"SLOT_{spec.slot_action.name}",
            "needs_key": int(spec.needs_key),
            "needs_drbg": int(spec.needs_drbg),
        }
        initializer = format_initializer(f".{name} = {value}" for name, value in members.items())
        entries.append(f"\\\n    [ECC_OPERATION_{operation.name}] = {initializer}")
    yield "COMMAND_SPECS", format_initializer(entries)


def generate_ecc_header(design: Design) -> str:
    """Return the text of `ecc_registers.h` for `design`."""
    curve = design.curve
    sections = {
        "Design parameters.": _list_design_definitions(design),
        REGISTER_SECTION_TITLE: _list_register_definitions(design.partition),
        "Known answers in the standard's encoding, as little-endian words.": _list_self_test_definitions(
            curve
        ),
    }
    if design.partition != "dedicated":
        sections["Curve parameters."] = _list_curve_definitions(design)
        sections["Commands."] = _list_command_definitions(curve)
    return format_header(reg.REGISTER_MAP.name, sections)


def generate_driver_headers(design: Design) -> dict[str, str]:
    """Return the text of each generated header that the driver of `design` includes, by file name."""
    headers = {"ecc_registers.h": generate_ecc_header(design)}
    if design.partition != "dedicated":
        headers["ecc_formulas.h"] = generate_formula_header(design)
    return headers
