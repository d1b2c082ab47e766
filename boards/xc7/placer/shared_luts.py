"""Assigns common input pins to the two cells of a fracturable LUT, as an engine's placer does last."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

_INPUT_PINS = [f"A{number}" for number in range(1, 7)]


def merge_lut_inputs(module: dict[str, Any], bels: Mapping[str, tuple[str, str]]) -> None:
    """Edit the cells of the packed `module` that `bels` puts on the 5LUT and 6LUT of one position."""
    cells = module["cells"]
    cells_by_bel = {bel: cells[name] for name, bel in bels.items()}
    for (site, bel), lut5 in cells_by_bel.items():
        if not bel.endswith("5LUT"):
            continue
        lut6 = cells_by_bel.get((site, f"{bel[0]}6LUT"))
        if "X_LUT_AS_DRAM" not in lut5["attributes"]:
            _assign_common_pins([lut5, lut6] if lut6 else [lut5])
            for table in "connections", "port_directions":
                lut5[table]["O5"] = lut5[table].pop("O6")
            lut5["attributes"]["X_ORIG_PORT_O5"] = lut5["attributes"].pop("X_ORIG_PORT_O6")
        if lut6:
            # A6 selects the upper half of the truth table for O6. O5 reads the lower half.
            _connect_input(lut6, "A6", module["netnames"]["$PACKER_VCC_NET"]["bits"][0])


def _assign_common_pins(luts: list[dict[str, Any]]) -> None:
    pins_by_net: dict[int, str] = {}
    for lut in luts:
        logical_ports = defaultdict(list)
        for pin in _INPUT_PINS:
            lut["port_directions"].pop(pin, None)
            logical_port = lut["attributes"].pop(f"X_ORIG_PORT_{pin}", "")
            for net in lut["connections"].pop(pin, []):
                logical_ports[net].append(logical_port)
        for net, ports in logical_ports.items():
            pin = pins_by_net.setdefault(net, _INPUT_PINS[len(pins_by_net)])
            _connect_input(lut, pin, net)
            lut["attributes"][f"X_ORIG_PORT_{pin}"] = " ".join(ports)


def _connect_input(cell: dict[str, Any], pin: str, net: int) -> None:
    cell["connections"][pin] = [net]
    cell["port_directions"][pin] = "input"
