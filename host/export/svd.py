"""The register map as CMSIS-SVD, for debuggers and for generators such as svd2rust."""

from collections.abc import Iterator
from dataclasses import replace
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..gateware.accelerator import registers as reg
from ..gateware.bus.registers import WORD_BITS, WORD_BYTES, AccessMode, Field, Register, get_word_offset
from ..gateware.commands.operations import Operation
from ..gateware.curves.curve import Curve
from ..gateware.design import Design

_ACCESS = {AccessMode.READ: "read-only", AccessMode.WRITE: "write-only", AccessMode.READ_WRITE: "read-write"}


def _add_element(parent: Element, tag: str, /, **children: object) -> Element:
    return _add_text_children(ElementTree.SubElement(parent, tag), **children)


def _add_text_children(element: Element, /, **children: object) -> Element:
    """Append a text element to `element` for each of `children`, which must be in the schema's order."""
    for tag, text in children.items():
        ElementTree.SubElement(element, tag).text = str(text).replace("`", "")
    return element


def _list_array_registers(curve: Curve) -> Iterator[Register]:
    for window in reg.WINDOWS:
        for index, coordinate in enumerate(curve.coordinates):
            name = f"{window.name}_{coordinate.upper()}[%s]"
            yield replace(window, name=name, offset=get_word_offset(window, index, 0))


def generate_svd(design: Design, base_address: int) -> str:
    """Return the SVD document of the accelerator of `design` at `base_address`."""
    curve = design.curve
    device = _add_text_children(
        Element("device", schemaVersion="1.1"),
        name="eccsoc",
        version=reg.VERSION,
        description=f"The eccsoc accelerator {design.name}",
        addressUnitBits=8,
        width=WORD_BITS,
        size=WORD_BITS,
    )
    peripheral = _add_element(
        _add_element(device, "peripherals"),
        "peripheral",
        name="ECC",
        description=f"Key generation and ECDH on {curve.name}",
        baseAddress=hex(base_address),
    )
    _add_element(peripheral, "addressBlock", offset=0, size=hex(reg.MAP_BYTES), usage="registers")
    registers = _add_element(peripheral, "registers")
    for register in (*reg.REGISTERS, *_list_array_registers(curve)):
        element = _add_element(
            registers,
            "register",
            **({"dim": curve.element_words, "dimIncrement": WORD_BYTES} if "%s" in register.name else {}),
            name=register.name,
            description=register.description,
            addressOffset=hex(register.offset),
            access=_ACCESS[register.access],
            # This prevents a debugger from consuming samples when it displays the register.
            **({"readAction": "modify"} if register is reg.NOISE else {}),
        )
        if register.fields:
            fields = _add_element(element, "fields")
            for field in register.fields:
                _add_field(fields, field, curve)
    ElementTree.indent(device)
    return ElementTree.tostring(device, "utf-8", xml_declaration=True).decode() + "\n"


def _add_field(fields: Element, field: Field, curve: Curve) -> None:
    element = _add_element(
        fields,
        "field",
        name=field.name,
        description=field.description,
        bitOffset=field.shift,
        bitWidth=field.width,
    )
    if field is reg.COMMAND["OPERATION"]:
        values = _add_element(element, "enumeratedValues")
        for operation in Operation:
            if operation.spec.is_supported(curve):
                _add_element(
                    values,
                    "enumeratedValue",
                    name=operation.name,
                    description=operation.spec.description,
                    value=operation.value,
                )
