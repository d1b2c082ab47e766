"""The sweep runner. A real point takes half a minute, so all tests but the slow one use a mock job."""

import csv
import json
import os
import select
import signal
import socket
import subprocess
import threading
import time
from contextlib import closing
from dataclasses import replace

import pytest
from distributed import Client, LocalCluster

from eccsoc import Error
from eccsoc.analysis.sweep import job, runner
from eccsoc.analysis.sweep.grid import create_grid
from eccsoc.design_file.table import to_design_table
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.cache_inputs import get_gateware_inputs
from eccsoc.soc.support.cache import build_cached

DESIGNS = [replace(get_preset("k163"), digit=digit) for digit in range(40, 46)]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ECCSOC_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def cluster(tmp_path):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        local_directory=tmp_path,
    ) as cluster:
        yield cluster


def test_sweep_resumes_and_retries_failed_point():
    def fail_one_point(table, *_):
        if table["digit"] == 41:
            raise MemoryError("allocation failed")
        return {"luts": table["digit"]}

    first_results = {}
    with closing(
        runner.generate_results(DESIGNS, False, runner.open_local_executor(1, False), fail_one_point)
    ) as stream:
        for design, result, _ in stream:
            first_results[design.digit] = result
            if 41 in first_results and len(first_results) >= 3:
                break
    assert first_results.pop(41) == {"error": "MemoryError: allocation failed"}

    resumed_results = runner.generate_results(
        DESIGNS, False, runner.open_local_executor(1, False), lambda *_: {"luts": 0}
    )
    assert {design.digit: (result, was_cached) for design, result, was_cached in resumed_results} == {
        digit: (first_results.get(digit, {"luts": 0}), digit in first_results) for digit in range(40, 46)
    }


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGKILL], ids=lambda value: value.name)
def test_signal_stops_tools(stop_signal, program, tmp_path, monkeypatch):
    (point,) = create_grid(get_preset("k163"), ["digit=40"])
    build_cached(
        "accelerator",
        "",
        get_gateware_inputs(point.design),
        lambda directory: (directory / "accelerator.v").touch(),
    )
    os.mkfifo(pipe := tmp_path / "pipe")
    (tool := tmp_path / "verilator").write_text(f"#!/bin/sh\nexec > '{pipe}'\necho\nsleep 100\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    command = [program, "sweep", "k163", "digit=40", "--out", tmp_path]
    with (
        os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as pipe_reader,
        subprocess.Popen(command) as sweep,
    ):
        assert select.select([pipe_reader], [], [], 60)[0] and pipe_reader.read(1) == b"\n"
        sweep.send_signal(stop_signal)
        assert select.select([pipe_reader], [], [], 30)[0] and pipe_reader.read(1) == b""
    assert sweep.returncode != 0


def test_local_executor_uses_every_core():
    barrier = threading.Barrier(os.cpu_count(), timeout=60)
    designs = [replace(DESIGNS[0], clock_mhz=1 + core) for core in range(os.cpu_count())]
    stream = runner.generate_results(
        designs, False, runner.open_local_executor(None, False), lambda *_: {"n": barrier.wait()}
    )
    assert sorted(result["n"] for _, result, _ in stream) == list(range(os.cpu_count()))


def test_cluster_survives_worker_and_scheduler_loss(cluster, tmp_path, monkeypatch):
    kill_marker = tmp_path / "killed"

    def run_mock_job(table, *_):
        if table["digit"] == 42 and not kill_marker.exists():
            kill_marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return {"luts": table["digit"]}

    stream = runner.generate_results(
        DESIGNS, False, runner.open_cluster_executor(cluster.scheduler_address, print), run_mock_job
    )
    assert {design: result["luts"] for design, result, _ in stream} == {
        design: design.digit for design in DESIGNS
    }
    assert kill_marker.exists()

    monkeypatch.setattr(runner, "CONNECT_TIMEOUT_S", 2)
    cluster.scale(0)
    closing_executor = runner.open_cluster_executor(
        cluster.scheduler_address, lambda _: threading.Timer(0.5, cluster.close).start()
    )
    designs = [DESIGNS[0], get_preset("b163")]
    cached_result, lost_result = runner.generate_results(
        designs, False, closing_executor, lambda *_: time.sleep(600)
    )
    assert cached_result[1:] == ({"luts": 40}, True)
    assert "error" in lost_result[1]


def test_unreachable_scheduler_is_reported(monkeypatch):
    monkeypatch.setattr(runner, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as unlistened_socket:
        unlistened_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unlistened_socket.getsockname()[1]}"
        with pytest.raises(Error, match=f"cannot reach the Dask scheduler at {address}"):
            list(runner.generate_results(DESIGNS, False, runner.open_cluster_executor(address, print)))


def test_worker_with_other_code_is_rejected():
    assert "install the same" in job.run_job(to_design_table(DESIGNS[0]), False, "another release")["error"]


def test_sweep_writes_front_and_reports_failed_point(eccsoc, tmp_path):
    figures = {32: (3000, 900), 48: (2000, 1200), 64: (2500, 1300)}

    def run_mock_job(table, *_):
        cycles, luts = figures[table["digit"]]
        return {"ecdh_cycles": cycles, "luts": luts}

    designs = [point.design for point in create_grid(get_preset("k163"), ["digit=32..64:16"])]
    list(runner.generate_results(designs, False, runner.open_local_executor(1, False), run_mock_job))

    result = eccsoc("sweep", "k163", "digit=32..64:16,200", "--out", tmp_path, status=1)
    assert "1 of 4 points failed:\ndigit=200: digit must be from 1 to 163" in result.stderr
    assert [line.endswith("yes") for line in result.stdout.splitlines()[1:]] == [True, True, False]
    rows = list(csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines()))
    assert [(row["digit"], row["luts"]) for row in rows[2:]] == [("64", "1300"), ("200", "")]
    assert "digit=48" in (tmp_path / "pareto.svg").read_text()


def test_sweep_overwrites_only_its_own_files(eccsoc, tmp_path):
    for digit in 200, 201:
        eccsoc("sweep", "k163", f"digit={digit}", "--out", tmp_path, status=1)
        assert f"digit={digit}" in (tmp_path / "sweep.csv").read_text()
    (tmp_path / "sweep.csv").write_text("my notes")
    error_text = eccsoc("sweep", "k163", "digit=40", "--out", tmp_path, status=1).stderr
    assert "nothing was written" in error_text and "Measuring" not in error_text
    assert (tmp_path / "sweep.csv").read_text() == "my notes"


@pytest.mark.slow
def test_real_points_survive_worker_loss(cluster, program, eccsoc, tmp_path):
    arguments = ["sweep", "k163", "digit=4,8", "karatsuba_depth=0", "powers=1", "--json", "--out", tmp_path]
    command = [program, *arguments, "--scheduler", cluster.scheduler_address]
    with Client(cluster) as client, subprocess.Popen(command, stdout=subprocess.PIPE) as sweep:
        while not (busy_workers := [worker for worker, tasks in client.processing().items() if tasks]):
            assert sweep.poll() is None
            time.sleep(0.2)
        time.sleep(1)
        os.kill(client.run(os.getpid)[busy_workers[0]], signal.SIGKILL)
        narrow, wide = rows = json.loads(sweep.communicate()[0])
    assert sweep.returncode == 0
    assert narrow["luts"] < wide["luts"] and narrow["ecdh_cycles"] > 1.7 * wide["ecdh_cycles"]

    second_run = eccsoc(*arguments)
    assert second_run.stderr.count("from the cache") == 2
    assert json.loads(second_run.stdout) == rows
