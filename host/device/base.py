"""The base class of `Lab` and `Node`, which connects to a board or a simulator and queries its INFO."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from ..design_file.loader import load_design
from ..errors import DeviceError
from ..gateware.design import Design
from ..gateware.presets import DEFAULT_PRESET
from ..protocol.link import Link, Traffic
from ..protocol.payloads import Info
from ..protocol.port import AUTO, create_reopener, open_port
from ..protocol.wire import MessageType
from ..soc.clocks import BAUD
from ..soc.firmware_build.apps import AppSpecifier
from .timeouts import check_timeout

if TYPE_CHECKING:
    from ..soc.simulator.app_monitor import AppMonitor
    from ..soc.simulator.board import SimulatedBoard
    from ..soc.simulator.process import Instrument, Simulator

#: The reply timeout in seconds for a board, which may still be loading its bitstream from flash.
BOARD_TIMEOUT = 7.0
#: The same for a simulator. One that exits closes its port, so one that is silent only lacks processor time.
SIMULATOR_TIMEOUT = 180.0
#: Seconds before a retry to a simulator that this process started. Its line loses no frames, and it replies
#: to every copy of a request, which takes a wide design 0.3 s each time.
CHILD_SIMULATOR_RETRY_INTERVAL = 10.0
#: Any port may be a simulator's. These are its lowest speeds: with a wide accelerator, and with none.
MIN_SIMULATION_HZ, MIN_SOFTWARE_SIMULATION_HZ = 50_000, 250_000


def get_boot_timeout(design: Design) -> float:
    """Return the seconds to wait for the first reply from a simulator of `design`.

    In the software partition, a B-571 node computes for 200 million cycles before it replies.
    """
    return SIMULATOR_TIMEOUT * (10 if design.partition == "software" else 1)


def open_simulator_link(port: str, design: Design, app_monitor: "AppMonitor | None" = None) -> Link:
    """Return a link to the simulator of `design` that this process has just started on `port`."""
    return Link(
        open_port(port, BAUD),
        get_boot_timeout(design),
        CHILD_SIMULATOR_RETRY_INTERVAL,
        app_monitor=app_monitor,
    )


def _estimate_request_time(info: Info) -> float:
    """Return the seconds to simulate four point multiplications, the maximum that a request waits for."""
    cycles = max(4 * info.exchange_cycles, 2 * info.self_test_cycles)
    return cycles / (MIN_SOFTWARE_SIMULATION_HZ if info.partition == "software" else MIN_SIMULATION_HZ)


class Device:
    """A board or a simulator, as a context manager. Create one with `open` or `simulated`."""

    #: The app that the device must run. If it is empty, any app is accepted.
    app: ClassVar[str] = ""
    #: Set by `simulated`.
    simulator: "Simulator | None" = None

    def __init__(self, link: Link) -> None:
        if isinstance(link, str | os.PathLike | Design):
            name = type(self).__name__
            raise TypeError(f"create a {name} with {name}.simulated(design) or {name}.open(port)")
        with ExitStack() as resources:
            self._link = link
            resources.callback(self._link.close)
            #: The device's reply to INFO when it was opened.
            self.info = self.status()
            if self.app not in ("", self.info.app):
                raise DeviceError(
                    f"the device runs the {self.info.app} app, and this needs {self.app}: "
                    f"use `eccsoc load --app {self.app}` or `eccsoc sim --app {self.app}`"
                )
            self._resources = resources.pop_all()

    @classmethod
    def open(
        cls, port: str | os.PathLike[str] = AUTO, *, baud: int = BAUD, timeout: float | None = None
    ) -> Self:
        """Return the device on the serial port `port`, opened at `baud`.

        `timeout` is the longest wait for any reply, in seconds. The default grows with the design's cycles.
        """
        check_timeout(timeout)
        name = os.fspath(port)
        serial_port = open_port(name, baud)
        device = cls(
            Link(
                serial_port,
                BOARD_TIMEOUT if timeout is None else timeout,
                reopen=create_reopener(name, serial_port),
            )
        )
        if timeout is None:
            device._link.extend_timeout(_estimate_request_time(device.info))
        return device

    @classmethod
    def simulated(
        cls,
        design: str | Path | Design = DEFAULT_PRESET,
        *,
        partition: str | None = None,
        app: AppSpecifier | None = None,
        state: str | Path | None = None,
        trace: str | Path | None = None,
        instrument: "Instrument | None" = None,
    ) -> Self:
        """Start a simulator of `design`, building it unless it is cached. Closing the device stops it.

        `partition` overrides the design's. `app` is a user's C file or directory. `state` is the directory
        in which the flash persists. `trace` is the path of a waveform to write. `instrument`, such as an
        `ActivityMonitor`, is added to the SoC.
        """
        # Opening a physical port must require neither POSIX nor a compiler.
        from ..soc.simulator.process import Simulator

        with ExitStack() as resources:
            design = load_design(design, partition)
            simulator = resources.enter_context(
                Simulator(design, cls.app if app is None else app, trace, state=state, instrument=instrument)
            )
            device = cls(open_simulator_link(simulator.port, design, simulator.app_monitor))
            device._link.extend_timeout(_estimate_request_time(device.info))
            device.simulator = simulator
            resources.push(device._resources)
            device._resources = resources.pop_all()
            return device

    def status(self) -> Info:
        """Query the device's INFO again, for its current health and error counts."""
        return Info.parse(self._link.request(MessageType.INFO))

    @property
    def board(self) -> "SimulatedBoard":
        """A simulated device's buttons, switches, LEDs and sensor."""
        if self.simulator is None:
            raise DeviceError("only a device from `simulated` has a board that a program can control")
        return self.simulator.board

    @property
    def traffic(self) -> Traffic:
        """The round trips and bytes of the host's requests since the device was opened."""
        return self._link.traffic

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.info.design}>"
