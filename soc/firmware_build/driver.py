"""Selects the driver's C files for a design."""

from pathlib import Path

from ... import firmware
from ...gateware.curves.curve import CurveFamily
from ...gateware.design import Design

DRIVER_DIRECTORY = Path(firmware.__file__).parent / "driver"


def get_driver_sources(design: Design) -> list[Path]:
    """Return the sources for `design`'s partition and field, in link order."""
    curve = design.curve
    arithmetic = f"arithmetic_{'binary' if curve.family is CurveFamily.BINARY else curve.noise_name}"
    partition_sources = {
        "software": ["keys", "ladder", "software", arithmetic],
        "field": ["keys", "ladder", "field"],
        "point": ["keys", "point", arithmetic],
    }
    names = ["ecc", *(f"partitions/{name}" for name in partition_sources.get(design.partition, ()))]
    return [DRIVER_DIRECTORY / f"{name}.c" for name in (*names, "status", "self_test")]
