"""libFuzzer on the firmware's parsers, under sanitizers. docs/firmware-checks.md describes the targets."""

import json
import os
import re
import resource
import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from eccsoc.design_file.loader import load_design
from eccsoc.soc.firmware_build.images import ECHO_SOURCE, FIRMWARE_DIRECTORY
from eccsoc.soc.support.tools import CLANG, LLVM_COV, LLVM_PROFDATA

pytestmark = pytest.mark.slow

FUZZ_DIRECTORY = Path(__file__).parent / "fuzz"
FUZZ_SECONDS = int(os.environ.get("ECCSOC_FUZZ_SECONDS", 0))
# On b409, keys are SEC 1 points, and a handshake's message 2 takes two frames.
DESIGNS = ("x25519", "b409")
#: Each target's harness files, and the parsers that it covers.
TARGETS = {
    "framing": (["framing"], ["protocol/frame.c", "protocol/link.c"]),
    "handshake": (["handshake"], ["apps/node/handshake.c", "protocol/noise.c"]),
    "commands": (
        ["commands", "node_commands", "lab_commands"],
        [
            "apps/node/commands.c",
            "apps/node/log.c",
            "apps/node/outbox.c",
            "apps/node/requests.c",
            "apps/lab/main.c",
        ],
    ),
    "records": (["records"], ["storage/record.c", "storage/storage.c", "storage/peers.c"]),
}
HARNESS = (
    "engine",
    "board",
    "accelerator",
    "flash",
    "wire",
    "peer",
    "../native/null_counters",
    "../native/arx",
)
FIRMWARE = ("crypto/*.c", "protocol/*.c", "storage/*.c", "apps/*/*.c")
FIRMWARE += ("driver/ecc.c", "driver/status.c", "driver/partitions/keys.c")
# Coverage feedback from hashes and from the harness would only slow the search.
UNINSTRUMENTED = {"crypto", "arx", "crc32", "engine", "board", "accelerator", "flash", "wire"}
SANITIZER_FLAGS = (
    "-g",
    "-Wno-unknown-attributes",
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
)
FUZZER_OPTIONS = ("-max_len=1024", "-len_control=20", "-timeout=60", "-reload=0", "-print_final_stats=1")
LINKER_FLAGS = (
    "-fsanitize=fuzzer",
    f"-Wl,-T,{FUZZ_DIRECTORY / 'state.ld'},--wrap=link_poll,--wrap=link_receive",
)
COVERAGE_FLAGS = ("-O1", "-fsanitize=fuzzer-no-link", "-fprofile-instr-generate", "-fcoverage-mapping")


@pytest.fixture(scope="module")
def build_fuzzer(compile_driver):
    def run_clang(design, *arguments):
        # The peer's keys take the last two slots.
        design = replace(load_design(design, "software"), key_slots=8)
        return compile_driver(design, *SANITIZER_FLAGS, *arguments, compiler=CLANG.get_path())

    @cache
    def compile_object(design, source):
        coverage_flags = () if UNINSTRUMENTED & {source.parent.name, source.stem} else COVERAGE_FLAGS
        return run_clang(design, "-c", *coverage_flags, f"-Dmain={source.parent.name}_main", source)

    def build_fuzzer(target, design, replacements=None):
        sources = {path for pattern in FIRMWARE for path in FIRMWARE_DIRECTORY.glob(pattern)} - {ECHO_SOURCE}
        sources |= {FUZZ_DIRECTORY / f"{name}.c" for name in (*HARNESS, *TARGETS[target][0])}
        objects = [
            compile_object(design, (replacements or {}).get(source, source)) for source in sorted(sources)
        ]
        return run_clang(design, *COVERAGE_FLAGS, *LINKER_FLAGS, *objects)

    return build_fuzzer


def run_fuzzer(program, directory, *options, seconds=0):
    """Fuzz `program` for `seconds` of CPU time, with the corpus and any failing input in `directory`."""
    (directory / "corpus").mkdir(exist_ok=True)
    limit = (seconds or resource.RLIM_INFINITY, resource.RLIM_INFINITY)
    return subprocess.run(
        [program, "corpus", *FUZZER_OPTIONS, *options],
        cwd=directory,
        stderr=subprocess.PIPE,
        errors="replace",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, limit),
    )


def measure_coverage(program, directory, sources):
    """Return the covered and total line counts of each of `sources`, for the corpus in `directory`."""
    assert run_fuzzer(program, directory, "-runs=0").returncode == 0
    LLVM_PROFDATA.run("merge", "default.profraw", "-o", "profile", cwd=directory)
    report = LLVM_COV.pipe("export", "-summary-only", f"-instr-profile={directory / 'profile'}", program)
    lines = {
        Path(file["filename"]): file["summary"]["lines"] for file in json.loads(report)["data"][0]["files"]
    }
    return {
        name: (lines[FIRMWARE_DIRECTORY / name]["covered"], lines[FIRMWARE_DIRECTORY / name]["count"])
        for name in sources
    }


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("target", TARGETS)
def test_no_input_crashes_parser(build_fuzzer, tmp_path, target, design):
    program = build_fuzzer(target, design)
    result = run_fuzzer(
        program, tmp_path, *(() if FUZZ_SECONDS else ("-seed=1", "-runs=10000")), seconds=FUZZ_SECONDS
    )
    assert result.returncode == 0, f"{result.stderr[-4000:]}\nThe input is in {tmp_path}, for {program}"
    coverage = measure_coverage(program, tmp_path, TARGETS[target][1])
    input_count = int(re.search(r"number_of_executed_units: (\d+)", result.stderr)[1])
    print(f"\n{target} on {design}: {input_count:,} inputs; covered lines: {coverage}")
    covered_count, line_count = map(sum, zip(*coverage.values(), strict=True))
    assert covered_count > 0.8 * line_count


#: A target, a source, its original text and a faulty replacement.
MUTATIONS = [
    ("framing", "protocol/frame.c", "if (size < MIN_ENCODED_BYTES)", "if (size < MIN_ENCODED_BYTES - 1)"),
    (
        "framing",
        "protocol/link.c",
        "offset + part->size > WIRE_MAX_MESSAGE_BYTES",
        "offset > WIRE_MAX_MESSAGE_BYTES",
    ),
    ("framing", "protocol/link.c", "assembly.received_mask = 0;\n    part->payload", "part->payload"),
    ("handshake", "apps/node/handshake.c", "finish->size < NOISE_MESSAGE_3_BYTES", "finish->size < 1"),
    ("handshake", "apps/node/handshake.c", "!is_revoked && noise_open(", "!is_revoked || noise_open("),
    (
        "handshake",
        "apps/node/trust.c",
        "|| pair_button == BUTTON_PRESSED);\n    if",
        "|| pair_button != BUTTON_CONSUMED);\n    if",
    ),
    ("commands", "apps/node/session.c", "request->nonce <= nonce", "request->nonce < nonce"),
    ("commands", "apps/node/log.c", "*position > stored_size", "*position > sizeof ring"),
    ("commands", "apps/lab/main.c", "payload[0] >= FREE_SLOT_COUNT", "payload[0] > FREE_SLOT_COUNT"),
    ("records", "storage/record.c", "body_words > RECORD_BODY_WORDS", "body_words > RECORD_BODY_WORDS + 1"),
    ("records", "storage/peers.c", "peers.count <= MAX_PEERS && ", ""),
    (
        "records",
        "storage/record.c",
        "write_copy(standby_sector,",
        "flash_erase(standby_sector ^ 1, 0) && write_copy(standby_sector,",
    ),
]


@pytest.mark.parametrize(("target", "source", "original", "replacement"), MUTATIONS)
def test_fuzzer_detects_injected_bug(
    build_fuzzer, break_source, tmp_path, target, source, original, replacement
):
    program = build_fuzzer(target, "x25519", break_source(source, original, replacement))
    result = run_fuzzer(program, tmp_path, "-seed=1", "-runs=1000000")
    assert re.search("Assertion|ERROR: AddressSanitizer|runtime error", result.stderr)
