"""Starts and stops the simulator, which has the SoC's UART on a pseudo-terminal."""

import os
import shlex
import socket
import subprocess
import threading
import tty
import weakref
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO, Protocol, Self

from ...gateware.curves.curve import CurveFamily
from ...gateware.design import Design
from ..clocks import CPU_HZ
from ..firmware_build.apps import AppSpecifier
from ..firmware_build.images import build_firmware
from ..support.errors import BuildError, ToolFailed
from ..support.tools import SIMULATION_TOOLS
from .app_monitor import AppMonitor
from .board import SimulatedBoard
from .build import compile_simulator, get_testbench_sources
from .flash_image import open_image


class Instrument(Protocol):
    """An addition to the simulated SoC, such as an activity monitor. It needs a separate Verilator build."""

    @property
    def plusargs(self) -> Mapping[str, object]:
        """The run-time options that the added sources read."""

    def patch_sources(self, sources: Sequence[Path]) -> list[Path]:
        """Return the files to compile instead of `sources`, which are from `get_testbench_sources`."""


class Harness:
    """A running `executable` from `compile_simulator`. It exits on `close`, or when this process exits.

    `port` is the path of its serial port, and `board` controls its pins.

    The accelerator uses the CPU's clock unless `core_mhz` is given. `plusargs` become `+name=value`
    arguments. `flash` is the flash chip's image; without one, the chip starts blank and is not saved.
    `app_monitor` reads the testbench's standard output.
    """

    def __init__(
        self,
        executable: Path,
        *,
        core_mhz: float | None = None,
        plusargs: Mapping[str, object] | None = None,
        cwd: Path | None = None,
        flash: BinaryIO | None = None,
        app_monitor: AppMonitor | None = None,
    ) -> None:
        if core_mhz is not None and not 1 <= core_mhz <= 1000:
            raise BuildError(f"core_mhz must be from 1 to 1000, not {core_mhz!r}")
        flash_descriptors = {"flash_image": flash.fileno()} if flash else {}
        master, slave = os.openpty()
        local_socket, remote_socket = socket.socketpair()
        try:
            tty.setraw(slave)
            self.port = os.ttyname(slave)
            options = {
                "terminal": master,
                "board_control": remote_socket.fileno(),
                "parent": os.getpid(),
                "sys_half_period_ps": _get_half_period_ps(CPU_HZ),
                "core_half_period_ps": _get_half_period_ps(core_mhz * 1e6 if core_mhz else CPU_HZ),
                **flash_descriptors,
                **(plusargs or {}),
            }
            self._process = subprocess.Popen(
                [executable, *(f"+{name}={value}" for name, value in options.items())],
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE if app_monitor else subprocess.DEVNULL,
                # The simulator also holds `slave`, so that a client that closes the port causes no hangup.
                pass_fds=(master, slave, remote_socket.fileno(), *flash_descriptors.values()),
                # Ctrl-C must reach only the parent, which may still wipe keys before it exits.
                process_group=0,
            )
        except OSError as error:
            raise ToolFailed(f"the simulator {executable} could not be started: {error.strerror}") from error
        finally:
            os.close(master)
            os.close(slave)
            remote_socket.close()
        self.pid = self._process.pid
        self.app_monitor = app_monitor
        if app_monitor:
            threading.Thread(target=app_monitor.read_events, args=[self._process.stdout], daemon=True).start()
        self.board = SimulatedBoard(local_socket)
        self._finalizer = weakref.finalize(self, _terminate_process, self._process, local_socket)

    def wait(self) -> None:
        """Block until `close` is called. Raise `ToolFailed` if the simulator exits before that."""
        status = self._process.wait()
        if self._finalizer.alive:
            raise ToolFailed(f"the simulator ended unexpectedly, with status {status}")

    def close(self) -> None:
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Simulator(Harness):
    """Builds whatever is not in the cache, and boots `app` on `design`.

    `trace` names a VCD file to write, and `state` the directory of the flash image. With `power_cut`, the
    simulator exits during that program or erase operation, counted from 1. `instrument` is added to the SoC.
    """

    def __init__(
        self,
        design: Design,
        app: AppSpecifier,
        trace: str | Path | None = None,
        *,
        core_mhz: float | None = None,
        state: str | Path | None = None,
        power_cut: int | None = None,
        instrument: Instrument | None = None,
    ) -> None:
        # Missing tools and bad paths are reported before the long build.
        for tool in SIMULATION_TOOLS:
            tool.get_path()
        plusargs: dict[str, object] = {}
        if trace is not None:
            try:
                Path(trace).open("a").close()
            except OSError as error:
                raise BuildError(f"cannot write the trace to {trace}: {error.strerror}") from error
            plusargs["trace"] = trace
        if power_cut:
            plusargs["power_loss_operation"] = power_cut
        with nullcontext() if state is None else open_image(Path(state)) as flash:
            firmware = build_firmware(design, app)
            plusargs |= {"rom": firmware.hex, "elf": shlex.quote(str(firmware.elf))}
            app_monitor = AppMonitor(firmware) if firmware.app_elf.exists() else None
            if app_monitor:
                plusargs |= app_monitor.plusargs
            sources = get_testbench_sources(design)
            if instrument:
                sources = instrument.patch_sources(sources)
                plusargs |= instrument.plusargs
            has_binary_units = design.curve.family is CurveFamily.BINARY and design.partition != "software"
            executable = compile_simulator(
                sources, with_trace=trace is not None, has_wide_xor_logic=has_binary_units
            )
            super().__init__(
                executable, core_mhz=core_mhz, plusargs=plusargs, flash=flash, app_monitor=app_monitor
            )


def _get_half_period_ps(frequency_hz: float) -> int:
    return round(0.5e12 / frequency_hz)


def _terminate_process(process: subprocess.Popen[bytes], control_socket: socket.socket) -> None:
    process.terminate()
    process.wait()
    control_socket.close()
