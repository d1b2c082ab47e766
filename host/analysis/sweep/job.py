"""Measures one design in a subprocess, so that a kill or an out-of-memory error loses only one point.

The cycle count comes from the exported test bench, which needs no SoC and also checks the design's results.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from ... import boards, export, soc
from ...boards.measure import measure_area_metrics, measure_routed_metrics
from ...design_file.table import parse_design_table
from ...export.testbench import generate_testbench
from ...gateware.design import Design
from ...gateware.errors import DesignError
from ...soc.cache_inputs import get_gateware_inputs
from ...soc.peripherals.verilog import generate_accelerator_file
from ...soc.simulator.verilator import ModelConfig, compile_model
from ...soc.support.cache import compute_digest, get_package_versions
from ...soc.support.errors import BuildError
from ...soc.support.tools import CXX, MAKE, VERILATOR, Tool

#: The figures under their `bench` field names, or only `error`.
Result = dict[str, Any]

TOOLS: tuple[Tool, ...] = (VERILATOR, CXX, MAKE)
#: The digest of the code that a result depends on. It is the same on every machine with this release.
CODE_DIGEST = compute_digest(
    *get_gateware_inputs(),
    *(Path(package.__path__[0]) for package in (soc, boards, export)),
    Path(__file__),
    *get_package_versions("pyosys"),
)
#: Setting this event interrupts the jobs that this process started.
stop_event = threading.Event()


def run_job(table: dict[str, Any], pnr: bool, code_digest: str) -> Result:
    """Measure the design in `table`, a parsed design file, in a subprocess. A thread or a Dask worker calls
    this.

    Return an error if `code_digest` differs from the subprocess's `CODE_DIGEST`.
    """
    # -P keeps the current directory off the module search path.
    command = [sys.executable, "-P", "-m", __name__, json.dumps([table, pnr, code_digest])]
    with tempfile.TemporaryFile() as stdout_file, tempfile.TemporaryFile() as stderr_file:
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=stdout_file, stderr=stderr_file, process_group=0
        ) as process:
            while process.poll() is None and not stop_event.is_set():
                stop_event.wait(0.05)
        if process.returncode < 0:
            return {"error": f"its process was terminated by signal {-process.returncode}"}
        stream = stderr_file if process.returncode else stdout_file
        stream.seek(0)
        last_line = stream.read().decode(errors="replace").strip().rpartition("\n")[2]
    return {"error": last_line} if process.returncode else dict(json.loads(last_line))


def measure_design(design: Design, pnr: bool) -> Result:
    cycles = measure_ecdh_cycles(design)
    return (
        {"ecdh_cycles": cycles}
        | measure_area_metrics(design)
        | (measure_routed_metrics(design, cycles) if pnr else {})
    )


def measure_ecdh_cycles(design: Design) -> int:
    with tempfile.TemporaryDirectory(prefix="eccsoc-") as directory_name:
        directory = Path(directory_name)
        (directory / "testbench.v").write_text(generate_testbench(design))
        config = ModelConfig(
            sources=[directory / "testbench.v", generate_accelerator_file(design)],
            options=["--main", "--timing", "-O3"],
            # The model runs for less time than C++ optimisation would take. Other jobs use the other cores.
            make_options=["OPT_FAST=-O0", "OPT_GLOBAL=-O0", "-j1"],
        )
        report = subprocess.run([compile_model(config, directory)], capture_output=True, text=True).stdout
    if pass_match := re.search(r"^PASS: .* (\d+) cycles", report, re.MULTILINE):
        return int(pass_match[1])
    raise BuildError(f"the design failed its test bench:\n{report}")


def _measure_table(table: dict[str, Any], pnr: bool, code_digest: str) -> Result:
    if code_digest != CODE_DIGEST:
        return {"error": "the worker's eccsoc differs from the client's; install the same version"}
    try:
        return measure_design(parse_design_table(table, table["name"]), pnr)
    except (BuildError, DesignError) as error:
        return {"error": str(error)}


def _interrupt_at_end_of_input() -> None:
    """Interrupt this job and its tools at the end of standard input.

    The input ends when `run_job` stops waiting, or when its process dies.
    """
    os.read(sys.stdin.fileno(), 1)
    os.killpg(os.getpid(), signal.SIGINT)


if __name__ == "__main__":
    # A shell starts background commands with this signal ignored, and the tools would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_interrupt_at_end_of_input, daemon=True).start()
    try:
        print(json.dumps(_measure_table(*json.loads(sys.argv[1]))))
    except KeyboardInterrupt:
        # The job has cleaned up. Kill any tool that was starting and therefore missed the interrupt.
        os.killpg(os.getpid(), signal.SIGKILL)
