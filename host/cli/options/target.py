"""The options that select a device: a serial port or a simulator."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ...design_file.loader import load_design
from ...errors import DeviceError
from ...gateware.design import Design
from ...gateware.presets import DEFAULT_PRESET
from .common import baud_option, partition_option, port_option
from .param_types import DesignType

if TYPE_CHECKING:
    from ...device.base import Device

DeviceT = TypeVar("DeviceT", bound="Device")


@dataclass(frozen=True)
class Target:
    """The device that a command line specifies."""

    design: Design | None
    port: str | None
    baud: int
    partition: str | None = None

    def open(self, device_class: type[DeviceT]) -> DeviceT:
        """Open the port, or start a simulator, as an instance of `device_class`.

        Raise `DeviceError` if the device on the port has another design or partition than the specified one.
        """
        if self.port is None:
            return device_class.simulated(load_design(self.design or DEFAULT_PRESET, self.partition))
        device = device_class.open(self.port, baud=self.baud)
        for option, expected, actual in (
            ("design", self.design and self.design.name, device.info.design),
            ("partition", self.partition, device.info.partition),
        ):
            if expected and expected != actual:
                device.close()
                raise DeviceError(f"the device is {actual}, not {expected}; omit the {option}")
        return device


def target_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --design, --partition, --port and --baud to `command`, which receives them as `target`."""

    @click.option(
        "--design", type=DesignType(), help=f"A preset or TOML file to simulate.  [default: {DEFAULT_PRESET}]"
    )
    @partition_option
    @port_option
    @baud_option
    @wraps(command)
    def run_with_target(
        design: Design | None, partition: str | None, port: str | None, baud: int, **other_options: Any
    ) -> None:
        command(target=Target(design, port, baud, partition), **other_options)

    return run_with_target
