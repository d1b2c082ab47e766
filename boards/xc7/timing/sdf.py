"""Reads Project X-Ray's Standard Delay Format files, which have one entry per line and are in ns."""

import re
from dataclasses import dataclass, field
from pathlib import Path

#: The fast corner's minimum and maximum, then the slow corner's, in ns.
Delay = tuple[float, ...]
FAST_MIN, FAST_MAX, SLOW_MIN, SLOW_MAX = range(4)
NO_DELAY: Delay = (0.0, 0.0, 0.0, 0.0)

PortPair = tuple[str, str]

_NUMBER = re.compile(r"(?<=[(:])-?[\d.]+(?:e-?\d+)?(?=[:)])")
_CHECK_PORTS = re.compile(r"(?:\(\w+ )?([^\s)]+)\)? \(\w+ (\S+)\)")


@dataclass
class SdfCell:
    type: str
    instance: str = ""
    #: IOPATH and INTERCONNECT entries, by their start and end.
    paths: dict[PortPair, Delay] = field(default_factory=dict)
    #: Slow-corner setup and recovery times, by input and clock. The files have no fast-corner checks.
    setups: dict[PortPair, float] = field(default_factory=dict)
    #: Slow-corner hold and removal times, likewise.
    holds: dict[PortPair, float] = field(default_factory=dict)


def read_sdf(path: Path) -> list[SdfCell]:
    cells: list[SdfCell] = []
    for line in path.read_text().splitlines():
        keyword, _, arguments = line.strip().partition(" ")
        match keyword:
            case "(CELLTYPE":
                cells.append(SdfCell(arguments.strip('")')))
            case "(INSTANCE":
                cells[-1].instance = arguments.rstrip(")")
            case "(IOPATH" | "(INTERCONNECT":
                start, end, values = arguments.split(" ", 2)
                cells[-1].paths[start, end] = tuple(map(float, _NUMBER.findall(values)))
            case "(SETUP" | "(RECOVERY" | "(HOLD" | "(REMOVAL":
                checks = cells[-1].setups if keyword in ("(SETUP", "(RECOVERY") else cells[-1].holds
                checks[_CHECK_PORTS.findall(arguments)[0]] = float(_NUMBER.findall(arguments)[-1])
    return cells
