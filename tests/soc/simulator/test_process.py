import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from eccsoc import Lab
from eccsoc.errors import DeviceError
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.simulator.process import Simulator
from eccsoc.soc.support.errors import BuildError, ToolFailed

from ...hardware_faults import HardwareFault

DESIGN = get_preset("x25519")
START_SCRIPT = """
import sys
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.simulator.process import Simulator
simulator = Simulator(get_preset("x25519"), "lab")
"""


def open_lab(simulator):
    return Lab.open(simulator.port, timeout=60)


def check_exchange(simulator):
    local_key, remote_key = (X25519PrivateKey.from_private_bytes(bytes(range(n, n + 32))) for n in (1, 100))
    with open_lab(simulator) as lab, lab.load_key(local_key.private_bytes_raw()) as key:
        assert key.exchange(remote_key.public_key().public_bytes_raw()) == remote_key.exchange(
            local_key.public_key()
        )


def get_cpu_time_s(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def test_sleeps_between_successive_clients():
    with Simulator(DESIGN, "lab") as simulator:
        check_exchange(simulator)
        before = get_cpu_time_s(simulator.pid)
        time.sleep(1)
        assert get_cpu_time_s(simulator.pid) - before < 0.05
        check_exchange(simulator)


def test_idle_node_sleeps():
    with Simulator(DESIGN, "node") as simulator:
        for _ in range(120):
            before = get_cpu_time_s(simulator.pid)
            time.sleep(0.5)
            if get_cpu_time_s(simulator.pid) == before:
                return
    pytest.fail("the node never stopped using the processor")


@pytest.mark.parametrize("core_mhz", [13.7, 100, 241.3])
def test_exchange_with_asynchronous_clocks(core_mhz):
    with Simulator(DESIGN, "lab", core_mhz=core_mhz) as simulator:
        check_exchange(simulator)


def test_entropy_differs_between_boots():
    def generate_first_key():
        with Simulator(DESIGN, "lab") as simulator, open_lab(simulator) as lab:
            return lab.generate_key().public_key()

    assert generate_first_key() != generate_first_key()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(HardwareFault.STUCK_ENTROPY_SOURCE, "noise"), (HardwareFault.STUCK_DATA_LINE, "self-test")],
)
def test_hardware_fault_stops_key_generation(fault, cause):
    with Simulator(DESIGN, "lab", instrument=fault) as simulator, open_lab(simulator) as lab:
        assert not lab.info.self_test_passed
        assert lab.info.noise_healthy == (fault is not HardwareFault.STUCK_ENTROPY_SOURCE)
        with pytest.raises(DeviceError, match=cause):
            lab.generate_key()


def test_exits_when_parent_is_killed():
    script = START_SCRIPT + "print(simulator.pid, flush=True); input()"
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe, stderr=pipe) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
        try:
            # The simulator shares its parent's standard error, which therefore ends when both have.
            assert parent.communicate(timeout=30) == (b"", b"")
        except subprocess.TimeoutExpired:
            os.kill(pid, signal.SIGKILL)
            raise


def test_survives_starting_thread():
    with ThreadPoolExecutor(1) as pool:
        simulator = pool.submit(Simulator, DESIGN, "lab").result()
    with simulator:
        check_exchange(simulator)


def test_close_releases_process_and_descriptors():
    Simulator(DESIGN, "lab").close()
    before = set(Path("/proc/self/fd").iterdir())
    with Simulator(DESIGN, "lab") as simulator:
        pass
    simulator.wait()
    assert not Path(f"/proc/{simulator.pid}").exists()
    assert set(Path("/proc/self/fd").iterdir()) == before


def test_wait_reports_unexpected_exit():
    with Simulator(DESIGN, "lab") as simulator:
        os.kill(simulator.pid, signal.SIGKILL)
        with pytest.raises(ToolFailed, match="ended unexpectedly"):
            simulator.wait()


def test_cache_hit_imports_no_generator():
    Simulator(DESIGN, "lab").close()
    script = START_SCRIPT + "print(sorted({'amaranth', 'litex', 'migen'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_invalid_arguments(tmp_path):
    with pytest.raises(BuildError, match=r"'nod'.*node or lab"):
        Simulator(DESIGN, "nod")
    with pytest.raises(BuildError, match="cannot write the trace"):
        Simulator(DESIGN, "lab", tmp_path / "absent" / "trace.vcd")
    with pytest.raises(BuildError, match="core_mhz"):
        Simulator(DESIGN, "lab", core_mhz=0)


@pytest.mark.slow
def test_trace_has_cpu_and_accelerator(tmp_path):
    trace = tmp_path / "a trace.vcd"
    with Simulator(DESIGN, "lab", trace) as simulator:
        open_lab(simulator).close()
    declarations, changes = trace.read_text().split("$enddefinitions")
    assert "module VexRiscv" in declarations
    assert "module eccsoc_accelerator" in declarations
    assert "\n#12500\n" in changes
