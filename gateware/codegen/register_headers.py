"""Generates C headers from register maps."""

from ..bus.registers import Register, RegisterMap
from .c_syntax import Definitions, format_header

REGISTER_SECTION_TITLE = "Offsets are in bytes. A field's name expands to its mask."


def list_field_definitions(register: Register) -> Definitions:
    for field in register.fields:
        yield f"{register.name}_{field.name}", f"{field.mask:#010x}u"
        if field.width > 1:
            yield f"{register.name}_{field.name}_SHIFT", field.shift


def list_map_definitions(register_map: RegisterMap) -> Definitions:
    """Yield the offsets, field masks and constants of `register_map`."""
    for register in register_map.registers:
        yield f"{register.name}_OFFSET", f"{register.offset:#05x}u"
        yield from list_field_definitions(register)
    yield from register_map.constants.items()


def generate_peripheral_headers(*register_maps: RegisterMap) -> dict[str, str]:
    """Return the text of the header of each of `register_maps`, by file name."""
    return {
        f"{register_map.name.lower()}_registers.h": format_header(
            register_map.name, {REGISTER_SECTION_TITLE: list_map_definitions(register_map)}
        )
        for register_map in register_maps
    }
