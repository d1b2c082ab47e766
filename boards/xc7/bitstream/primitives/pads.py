"""The I/O pads: where the constraints put each port, and how its buffer must be configured."""

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .....soc.support.errors import BuildError
from ...device import Device
from ..circuit import get_feature_prefix
from ..features import Settings
from ..netlist import Netlist, Primitive
from ..reference import PAD_TYPES

_PROPERTY = re.compile(r"^set_property +(\w+) +(\w+) +\[get_ports +\{?(\S+?)\}?\] *$", re.MULTILINE)


@dataclass(frozen=True)
class Pad:
    port: str
    cell: Primitive
    #: The properties IOSTANDARD and PULLTYPE.
    standard: str
    pull: str

    @property
    def is_input(self) -> bool:
        return self.cell.type in ("IBUF", "IOBUF")

    @property
    def is_output(self) -> bool:
        return self.cell.type != "IBUF"


def locate_pads(netlist: Netlist, constraints: str, part_directory: Path) -> dict[str, Pad]:
    """Return the pads by site. `constraints` is XDC text, and `part_directory` is in the database."""
    package_pins = part_directory / "package_pins.csv"
    with package_pins.open(newline="") as file:
        sites = {row["pin"]: row["site"] for row in csv.DictReader(file)}
    properties = {(port, name): value for name, value, port in _PROPERTY.findall(constraints)}
    port_names = {signal: name for name, signal in netlist.ports.items()}
    pads = {}
    for cell in netlist.cells.values():
        if cell.type in PAD_TYPES:
            port = port_names[cell.get_signal({"IBUF": "I", "IOBUF": "IO"}.get(cell.type, "O"))]
            pin = properties.get((port, "LOC"))
            if pin not in sites:
                raise BuildError(f"the LOC of the port {port} is {pin}, which is not a pin in {package_pins}")
            standard = properties.get((port, "IOSTANDARD"), "LVCMOS33")
            pads[sites[pin]] = Pad(port, cell, standard, properties.get((port, "PULLTYPE"), "NONE"))
    return pads


def get_tristate_settings(pads: Mapping[str, Pad], device: Device) -> Settings:
    """Turn off the inverter before each pad's T input that has a net. nextpnr-himbaechel leaves it on."""
    settings = {}
    for site, pad in pads.items():
        if isinstance(pad.cell.get_signal("T"), int):
            logic_site = site.replace("IOB", "OLOGIC")
            tile = device.tiles_by_site[logic_site]
            settings[f"{tile.name}.{get_feature_prefix(tile, logic_site)}ZINV_T1"] = 1
    return settings


def list_pad_errors(site: str, pad: Pad | None, features: Mapping[str, int]) -> list[str]:
    """Compare the `features` of the IOB `site` with `pad`, which is None if no port is there."""
    drivers = [name for name in features if ".DRIVE." in name]
    if pad is None:
        return [f"{site} drives its pin, and no port is there"] if drivers else []
    errors = []
    if pad.is_output and not any(pad.standard in name for name in drivers):
        errors.append(f"has no {pad.standard} output driver")
    if not pad.is_output and drivers:
        errors.append("has an output driver")
    if not pad.is_output and not any(name.endswith(".IN_ONLY") for name in features):
        errors.append("is not configured as an input only")
    if pad.is_input and not any(pad.standard in name and name.endswith(".IN") for name in features):
        errors.append(f"has no {pad.standard} input buffer")
    if f"PULLTYPE.{pad.pull}" not in features:
        errors.append(f"does not have PULLTYPE {pad.pull}")
    return [f"the port {pad.port} at {site} {error}" for error in errors]
