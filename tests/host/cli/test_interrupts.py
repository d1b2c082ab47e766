"""A signal stops a command, its simulator and its tools."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from eccsoc import Lab
from eccsoc.device.base import SIMULATOR_TIMEOUT

KEY = bytes(range(32))
PEER = X25519PrivateKey.from_private_bytes(KEY[::-1]).public_key()
CASE_TEMPLATE = f"INPUT_SCALAR = {KEY.hex()}\nINPUT_U = {PEER.public_bytes_raw().hex()}\nOUTPUT_U = {{}}\n"


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM], ids=lambda value: value.name)
def test_sim_serves_port_and_stops_on_signal(program, stop_signal):
    with subprocess.Popen([program, "sim", "--app", "LAB"], stdout=subprocess.PIPE, text=True) as process:
        try:
            lab = Lab.open(process.stdout.readline().strip(), timeout=SIMULATOR_TIMEOUT)
            lab.close()
            (simulator,) = list_child_pids(process.pid)
        finally:
            process.send_signal(stop_signal)
    assert process.returncode == 0
    assert not is_running(simulator)


def test_interrupt_stops_simulator(program, tmp_path):
    (tmp_path / "cases").write_text(CASE_TEMPLATE.format("ab" * 32) * 5000)
    with subprocess.Popen([program, "kat", tmp_path / "cases"], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Running"))
        time.sleep(0.1)
        (simulator,) = list_child_pids(process.pid)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().strip() == "Aborted!"
    assert not is_running(simulator)


def test_interrupt_stops_design_generation(program, tmp_path):
    (tmp_path / "cases").write_text(CASE_TEMPLATE.format("ab" * 32))
    command, environment = [program, "kat", tmp_path / "cases"], os.environ | {"ECCSOC_CACHE": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Generating the x25519 accelerator"))
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().split()[-1] == "Aborted!"
    assert not list(tmp_path.glob("**/*.cpp"))


def test_interrupt_stops_build_tools(program, tmp_path):
    (compiler := tmp_path / "riscv64-unknown-elf-gcc").write_text(
        f"#!/bin/sh\n>{tmp_path}/started\nsleep 60 | cat"
    )
    compiler.chmod(0o755)
    (app := tmp_path / "app.c").touch()
    (temporary_directory := tmp_path / "tmp").mkdir()
    environment = os.environ | {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "TMPDIR": str(temporary_directory),
    }
    command = [program, "sim", "--app", app]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, process_group=0) as process:
        while not (tmp_path / "started").exists():
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(0.2)
        tools = psutil.Process(process.pid).children(recursive=True)
        # A terminal sends SIGINT to the whole process group.
        os.killpg(process.pid, signal.SIGINT)
        assert process.stderr.read().strip() == b"Aborted!"
    assert tools
    deadline = time.monotonic() + 10
    for tool in tools:
        # The process that adopts an orphan may be slow to reap it, so a zombie counts as stopped.
        with suppress(psutil.NoSuchProcess):
            while tool.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.05)
    assert not list(temporary_directory.iterdir())


def list_child_pids(parent_pid):
    return [
        pid
        for path in Path(f"/proc/{parent_pid}/task").glob("*/children")
        for pid in path.read_text().split()
    ]


def is_running(pid):
    return Path("/proc", pid).exists()
