import os
import select
import subprocess
import sys
import threading
import tty
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from asn1crypto import keys

from eccsoc import Lab, Node
from eccsoc.design_file.loader import load_design
from eccsoc.device.base import SIMULATOR_TIMEOUT
from eccsoc.gateware.presets import get_preset
from eccsoc.keys.containers import encode_public_key_info
from eccsoc.soc.firmware_build.driver import get_driver_sources
from eccsoc.soc.firmware_build.images import FIRMWARE_DIRECTORY
from eccsoc.soc.simulator.process import Simulator


@pytest.fixture(scope="session")
def lab_port():
    with Simulator(get_preset("x25519"), "lab") as simulator:
        yield simulator.port


@pytest.fixture(scope="session")
def node_port():
    """The port of a simulated node that has no peers."""
    with Simulator(get_preset("x25519"), "node") as simulator:
        yield simulator.port


@pytest.fixture(scope="session")
def paired_node(tmp_path_factory):
    """The `port` of a simulated node, and the `home` directory of the host that it is paired with."""
    home = tmp_path_factory.mktemp("paired")
    with Simulator(get_preset("x25519"), "node") as simulator:
        with Node.open(simulator.port, timeout=SIMULATOR_TIMEOUT, home=home) as node:
            node.pair()
        yield SimpleNamespace(port=simulator.port, home=home)


@pytest.fixture
def lab(lab_port):
    with Lab.open(lab_port, timeout=SIMULATOR_TIMEOUT) as lab:
        yield lab


@pytest.fixture
def node(paired_node):
    with Node.open(paired_node.port, timeout=SIMULATOR_TIMEOUT, home=paired_node.home) as node:
        yield node


@pytest.fixture(scope="session")
def program():
    """The path of the installed `eccsoc` executable."""
    return Path(sys.executable).with_name("eccsoc")


@pytest.fixture
def eccsoc(program):
    """A function that runs `eccsoc`, and checks its exit `status` and that it printed no traceback."""

    def run(*arguments, status=0, **environment):
        result = subprocess.run(
            [program, *map(str, arguments)], capture_output=True, text=True, env=os.environ | environment
        )
        assert "Traceback" not in result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run


class OpenSsl:
    """The reference for the binary curves. Private keys are integers, and points are SEC 1 encodings."""

    def __init__(self, directory):
        self._directory = directory

    def run(self, *arguments):
        return subprocess.run(["openssl", *arguments], capture_output=True, check=True).stdout

    def write_private_key(self, curve, scalar):
        key = {"version": 1, "private_key": scalar, "parameters": ("named", curve.noise_name)}
        (path := self._directory / "private.der").write_bytes(keys.ECPrivateKey(key).dump())
        return path

    def _write_public_key(self, curve, point):
        (path := self._directory / "peer.der").write_bytes(encode_public_key_info(curve.noise_name, point))
        return path

    def _read_point(self, *arguments):
        der = self.run("ec", "-inform", "DER", "-pubout", "-outform", "DER", *arguments)
        return keys.PublicKeyInfo.load(der)["public_key"].native

    def derive_public_key(self, curve, scalar):
        return self._read_point("-in", self.write_private_key(curve, scalar))

    def compress_point(self, curve, point):
        return self._read_point(
            "-pubin", "-in", self._write_public_key(curve, point), "-conv_form", "compressed"
        )

    def is_valid(self, curve, point):
        peer_path = self._write_public_key(curve, point)
        command = ["openssl", "pkey", "-pubin", "-pubcheck", "-inform", "DER", "-in", peer_path]
        return subprocess.run(command, capture_output=True).returncode == 0

    def derive(self, curve, scalar, point, cofactor=False):
        return self.run(
            *("pkeyutl", "-derive", "-pkeyopt", f"ecdh_cofactor_mode:{cofactor:d}"),
            *("-inkey", self.write_private_key(curve, scalar), "-keyform", "DER"),
            *("-peerkey", self._write_public_key(curve, point), "-peerform", "DER"),
        )


@pytest.fixture
def openssl(tmp_path):
    return OpenSsl(tmp_path)


class PseudoTerminal:
    """A pseudo-terminal. The host opens `port`, and the test acts as the device on `master_fd`."""

    def __init__(self):
        self.master_fd, self._slave_fd = os.openpty()
        tty.setraw(self._slave_fd)
        self.port = os.ttyname(self._slave_fd)

    def close(self):
        os.close(self.master_fd)
        os.close(self._slave_fd)


class SerialProxy(PseudoTerminal):
    """A proxy for the port `port`. The filters `to_device` and `to_host` map each frame's wire bytes."""

    def __init__(self, port):
        super().__init__()
        self.to_device = self.to_host = lambda wire: wire
        self._device_fd = os.open(port, os.O_RDWR | os.O_NOCTTY)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._forward_frames)
        self._thread.start()

    def _forward_frames(self):
        pending = {self.master_fd: b"", self._device_fd: b""}
        while not self._stop.is_set():
            for source in select.select(list(pending), [], [], 0.02)[0]:
                *encoded_frames, pending[source] = (pending[source] + os.read(source, 4096)).split(b"\0")
                for encoded_frame in filter(None, encoded_frames):
                    if source == self._device_fd:
                        os.write(self.master_fd, self.to_host(b"\0" + encoded_frame + b"\0"))
                    else:
                        os.write(self._device_fd, self.to_device(b"\0" + encoded_frame + b"\0"))

    def close(self):
        self._stop.set()
        self._thread.join()
        os.close(self._device_fd)
        super().close()


@pytest.fixture
def terminal():
    terminal = PseudoTerminal()
    yield terminal
    terminal.close()


@pytest.fixture
def serial_proxy(paired_node):
    serial_proxy = SerialProxy(paired_node.port)
    yield serial_proxy
    serial_proxy.close()


@contextmanager
def open_native_lab(design, compile_driver):
    """Yield a `Lab` on the firmware of `design`, compiled for this machine with sanitizers."""
    program = compile_driver(
        design,
        *("-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
        *(
            source
            for part in ("crypto", "protocol", "apps/lab")
            for source in FIRMWARE_DIRECTORY.glob(f"{part}/*.c")
        ),
        *get_driver_sources(design),
        *(
            Path(__file__).parents[1] / f"firmware/native/{name}.c"
            for name in ("terminal_board", "null_counters", "arx")
        ),
    )
    with closing(PseudoTerminal()) as terminal:
        with subprocess.Popen(program, stdin=terminal.master_fd, stdout=terminal.master_fd) as process:
            try:
                with Lab.open(terminal.port, timeout=30) as lab:
                    yield lab
            finally:
                process.kill()


@pytest.fixture(scope="session")
def open_lab(compile_driver):
    """A function that opens a simulated `Lab` in `partition`. "native" runs the software one natively."""

    def open_lab(design, partition):
        if partition == "native":
            return open_native_lab(load_design(design, "software"), compile_driver)
        return Lab.simulated(design, partition=partition)

    return open_lab
