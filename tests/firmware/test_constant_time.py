"""No branch, address or cycle depends on a secret: under Valgrind, and on the simulated CPU."""

import random
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
import serial

from eccsoc.design_file.loader import load_design
from eccsoc.gateware.curves.curve import CurveFamily
from eccsoc.soc.firmware_build.driver import get_driver_sources
from eccsoc.soc.firmware_build.images import FIRMWARE_DIRECTORY, LIBRARIES, compile_image, format_hex_image
from eccsoc.soc.simulator.build import compile_simulator, get_testbench_sources
from eccsoc.soc.simulator.process import Harness
from eccsoc.soc.support.tools import VALGRIND

SOURCE_DIRECTORY = Path(__file__).parent / "constant_time"
#: The steps of steps.c.
STEPS = ("key", "storage", "handshake", "messages")
LEAK_EXIT_STATUS = 7
slow = pytest.mark.slow

BRANCH = 'for (uint32_t bits = {}; bits; bits &= bits - 1) {{ __asm__ volatile("nop"); }}'
#: For each step: a source, its original text, and a replacement that first leaks in that step.
LEAKS = {
    "key": ("driver/partitions/ladder.c", "words_add(", f"{BRANCH.format('key[1]')} words_add("),
    "storage": ("storage/record.c", "crc32_constant_time(", "crc32("),
    "handshake": (
        "protocol/noise.c",
        "state->nonce = 0;",
        f"state->nonce = 0; {BRANCH.format('state->key[0]')}",
    ),
    "messages": ("crypto/aead.c", "secret_is_equal(", "expected[0] == received[0] && secret_is_equal("),
}


def generate_secrets(design):
    """Return three `secret_inputs` of steps.h: minimal, maximal and random. Each forges other tag bits."""
    curve, rng = design.curve, random.Random(0)
    is_binary = curve.family is CurveFamily.BINARY
    size, max_key = (curve.field.bits + 7) // 8, curve.subgroup_order - 1 if is_binary else 2**256 - 1
    keys = (
        key.to_bytes(size, "big" if is_binary else "little")
        for key in (1, max_key, rng.randrange(1, max_key))
    )
    texts = bytes(100), b"\xff" * 100, rng.randbytes(100)
    forgeries = (1).to_bytes(16, "little"), (1).to_bytes(16, "big"), rng.randbytes(16)
    return [b"".join(parts) + bytes(-size % 4) for parts in zip(forgeries, texts, keys, strict=True)]


@pytest.fixture
def run_valgrind(compile_driver):
    def run_valgrind(design, replacements=None):
        patterns = ("crypto/*.c", "storage/*.c", "protocol/noise.c", "protocol/crc32.c")
        sources = [
            path for pattern in patterns for path in FIRMWARE_DIRECTORY.glob(pattern)
        ] + get_driver_sources(design)
        program = compile_driver(
            design,
            *("-g", f"-DSTEP_COUNT={len(STEPS)}", "-include", "valgrind/memcheck.h"),
            "-DSECRET_DECLASSIFY=VALGRIND_MAKE_MEM_DEFINED",
            *(
                SOURCE_DIRECTORY / "steps.c",
                SOURCE_DIRECTORY / "valgrind_main.c",
                SOURCE_DIRECTORY.parent / "native/null_counters.c",
            ),
            SOURCE_DIRECTORY.parent / "native/arx.c",
            *((replacements or {}).get(source, source) for source in sources),
        )
        command = [
            VALGRIND.get_path(),
            "--quiet",
            f"--error-exitcode={LEAK_EXIT_STATUS}",
            "--exit-on-first-error=yes",
        ]
        return subprocess.run([*command, program], input=generate_secrets(design)[-1]).returncode

    return run_valgrind


# The other drivers verify their hardware's results, which a fake cannot produce. The simulated CPU runs them.
@pytest.mark.parametrize(
    ("name", "partition"),
    [
        ("x25519", "software"),
        ("b163", "software"),
        pytest.param("k233", "software", marks=slow),
        pytest.param("x25519", "point", marks=slow),
    ],
)
def test_valgrind_finds_no_secret_dependence(run_valgrind, name, partition):
    assert run_valgrind(load_design(name, partition)) == 0


@slow
@pytest.mark.parametrize("step", STEPS)
def test_valgrind_detects_injected_leak(run_valgrind, break_source, capfd, step):
    source, original, replacement = LEAKS[step]
    assert (
        run_valgrind(load_design("x25519", "software"), break_source(source, original, replacement))
        == LEAK_EXIT_STATUS
    )
    assert f"({Path(source).name}:" in capfd.readouterr().err


class Trace(NamedTuple):
    cycles: int
    fetches: int
    accesses: int


@pytest.fixture
def record_traces(tmp_path):
    def record_traces(design, steps, replacements=None):
        """Return each step's distinct traces from reset to its end. Each run also has new entropy."""
        sources = [path for name in LIBRARIES for path in sorted((FIRMWARE_DIRECTORY / name).glob("*.[cS]"))]
        sources += [
            *get_driver_sources(design),
            SOURCE_DIRECTORY / "steps.c",
            SOURCE_DIRECTORY / "soc_main.c",
        ]
        sources = [(replacements or {}).get(source, source) for source in sources]
        image = compile_image(tmp_path, design, sources, f"-DSTEP_COUNT={len(steps)}")
        model = compile_simulator([*get_testbench_sources(design), SOURCE_DIRECTORY / "tracer.v"])
        rom, log, runs = tmp_path / "rom.hex", tmp_path / "traces", []
        for secret_inputs in generate_secrets(design):
            words = (
                int.from_bytes(secret_inputs[offset : offset + 4], "little")
                for offset in range(0, len(secret_inputs), 4)
            )
            rom.write_text(format_hex_image([*image.words, *words]))
            with Harness(model, plusargs={"rom": rom, "traces": log}) as soc:
                with serial.Serial(soc.port, timeout=1200) as port:
                    assert port.read(1) == b"\1"
            runs.append([Trace(*map(int, line.split())) for line in log.read_text().splitlines()])
        return {step: set(step_traces) for step, *step_traces in zip(steps, *runs, strict=True)}

    return record_traces


# In `software` the last two steps would take minutes, and they are the same C in every partition.
@slow
@pytest.mark.parametrize(
    ("name", "partition", "steps"),
    [
        ("x25519", "dedicated", 4),
        ("k233", "dedicated", 4),
        ("x25519", "point", 4),
        ("x25519", "field", 4),
        ("x25519", "software", 2),
        ("b163", "software", 2),
    ],
)
def test_cpu_trace_is_independent_of_secrets(record_traces, name, partition, steps):
    step_traces = record_traces(load_design(name, partition), STEPS[:steps])
    assert all(len(distinct_traces) == 1 for distinct_traces in step_traces.values()), step_traces
    print(f"\n{name}, {partition}: {step_traces[STEPS[steps - 1]].pop().cycles:,} cycles")


@slow
@pytest.mark.parametrize("step", STEPS)
def test_cpu_trace_detects_injected_leak(record_traces, break_source, step):
    step_traces = record_traces(
        load_design("x25519", "field"), STEPS[: STEPS.index(step) + 1], break_source(*LEAKS[step])
    )
    assert [name for name, distinct_traces in step_traces.items() if len(distinct_traces) > 1] == [step]
