"""A change to Project X-Ray's database or to a source file invalidates the cached steps that depend on it."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from eccsoc.boards import build, implementation
from eccsoc.boards.catalog import BOARDS
from eccsoc.soc.support.cache import compute_digest

BOARD = BOARDS["arty-a7-35"]
ROUTING_FILES = [
    "timings/slicel.sdf",
    "tile_type_INT_L.json",
    f"{BOARD.die}/tilegrid.json",
    f"{BOARD.die}/tileconn.json",
]
BITSTREAM_FILES = [
    "segbits_int_l.db",
    "segbits_bram_l.block_ram.db",
    "ppips_int_l.db",
    f"{BOARD.part}/part.yaml",
    f"{BOARD.part}/package_pins.csv",
]


@pytest.fixture
def compute_keys(tmp_path, monkeypatch):
    """Return a function that computes the routing's and the bitstream's cache key, and runs neither step."""
    for name in *ROUTING_FILES, *BITSTREAM_FILES, "eccsoc.xdc":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("old")

    def create_entry(kind, description, inputs, write_files):
        directory = tmp_path / "cache" / compute_digest(*inputs)
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "summary.json").write_text("{}")
        return directory

    for module in build, implementation:
        monkeypatch.setattr(module, "build_cached", create_entry)
        monkeypatch.setattr(module, "find_xray_database", lambda: tmp_path)
    for tool in "FRAMES2BIT", "BITREAD":
        monkeypatch.setattr(build, tool, tool)
    monkeypatch.setattr(
        implementation, "find_engine", lambda: SimpleNamespace(program="nextpnr", version="1")
    )
    monkeypatch.setattr(implementation, "get_chip_database", lambda _: "chip.bin")
    monkeypatch.setattr(
        implementation, "RoutingAttempt", lambda directory, _: implementation.SynthesisResult(directory)
    )

    def compute_step_keys():
        netlist = implementation.SynthesisResult(tmp_path)
        attempt = implementation.route_netlist(tmp_path, netlist, BOARD, {}, seed=1)
        return attempt.directory.name, build._assemble_bitstream(
            tmp_path, netlist, BOARD, attempt, 100, []
        ).name

    return compute_step_keys


@pytest.mark.parametrize("file_name", ROUTING_FILES + BITSTREAM_FILES)
def test_cache_keys_change_with_database_file(compute_keys, tmp_path, file_name):
    old_routing_key, old_bitstream_key = compute_keys()
    (tmp_path / file_name).write_text("new")
    routing_key, bitstream_key = compute_keys()
    assert (routing_key != old_routing_key) == (file_name in ROUTING_FILES)
    assert bitstream_key != old_bitstream_key


@pytest.mark.parametrize(
    "source, affects_routing",
    [
        ("implementation.py", True),
        ("xc7/cells.py", True),
        ("xc7/placer/annealer.cpp", True),
        ("xc7/router/search.cpp", True),
        ("xc7/timing/graph.py", True),
        ("xc7/bitstream/primitives/block_ram.py", True),
        ("xc7/bitstream/primitives/dsp.py", False),
        ("xc7/bitstream/rom_patch.py", False),
        ("build.py", False),
        ("pll.py", False),
    ],
)
def test_cache_keys_change_with_source_file(compute_keys, monkeypatch, source, affects_routing):
    old_routing_key, old_bitstream_key = compute_keys()
    edited_path, read_bytes = Path(build.__file__).parent / source, Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: b"new" if path == edited_path else read_bytes(path))
    routing_key, bitstream_key = compute_keys()
    assert (routing_key != old_routing_key) == affects_routing
    assert bitstream_key != old_bitstream_key
