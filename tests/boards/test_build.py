"""The errors of a build, and the bitstream of one complete SoC."""

import csv
import json
import re
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from litex_boards.platforms.digilent_arty import Platform

from eccsoc.boards.build import build_bitstream, check_fit, close_timing, prepare_output
from eccsoc.boards.catalog import BOARDS, Area
from eccsoc.boards.implementation import synthesise_project
from eccsoc.boards.pll import find_fastest_clock_mhz
from eccsoc.boards.project import generate_project
from eccsoc.boards.xc7.bitstream.assembly import read_frames
from eccsoc.boards.xc7.engines import ROUTED_FASM
from eccsoc.gateware.entropy.ring_oscillator import RING_LENGTHS
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.clocks import BAUD
from eccsoc.soc.firmware_build.images import build_firmware
from eccsoc.soc.support.errors import BuildError
from eccsoc.soc.support.progress import use_reporter

DESIGN = get_preset("x25519")
SMALL_BOARD = BOARDS["arty-a7-35"]
EXAMPLES = Path(__file__).parents[2] / "examples"
FRAME_WORD_COUNT = 101
#: The word of a frame that holds its ECC.
FRAME_ECC_WORD_INDEX = 50
#: Bits 25 to 23 of a frame's address are 1 for the contents of block RAM (UG470, table 5-24).
BLOCK_RAM_CONTENTS = 1

#: A combinational path through twelve adders, between the registers of two DSPs.
LONG_PATH = """
module eccsoc_accelerator(input clk, input [15:0] a, output out);
    reg [15:0] first, last;
    reg [15:0] sum;
    integer i;
    always @(posedge clk) begin
        first <= a * a;
        sum = first;
        for (i = 0; i < 12; i = i + 1) sum = {sum[7:0], sum[15:8]} + (sum ^ i);
        last <= sum * sum;
    end
    assign out = last[15];
endmodule

module eccsoc(input clk, input din, output dout);
    wire sys_clk, core_clk;
    BUFG one(.I(clk), .O(sys_clk)), other(.I(clk), .O(core_clk));
    reg [1:0] slow;
    reg [15:0] s;
    always @(posedge sys_clk) slow <= {slow, din};
    always @(posedge core_clk) s <= {s, slow[1]};
    eccsoc_accelerator eccsoc_accelerator(core_clk, s, dout);
endmodule
"""


def test_check_fit_rejects_area_above_capacity():
    with pytest.raises(BuildError, match=r"needs 91 DSPs \(it has 90\); --board arty-a7-100 holds it"):
        check_fit(DESIGN, replace(SMALL_BOARD.capacity, dsps=91), SMALL_BOARD)
    with pytest.raises(BuildError, match=r"70,000 LUTs \(it has 20,800\) and 50.5 block RAMs.*no Arty"):
        check_fit(DESIGN, Area(luts=70_000, ffs=0, dsps=0, brams=50.5), SMALL_BOARD)
    check_fit(DESIGN, SMALL_BOARD.capacity, SMALL_BOARD)


def test_prepare_output_removes_old_bitstream(tmp_path):
    (tmp_path / "eccsoc.bit").write_text("old")
    assert not prepare_output(tmp_path).exists()
    (tmp_path / "file").touch()
    with pytest.raises(BuildError, match="cannot write to the directory"):
        prepare_output(tmp_path / "file")


@pytest.fixture
def close_long_path(database, pins, tmp_path):
    (tmp_path / "eccsoc.v").write_text(LONG_PATH)
    (tmp_path / "eccsoc.xdc").write_text(pins)
    clocks = {"core_clk": 100, "sys_clk": 80}
    return partial(
        close_timing, tmp_path, synthesise_project(tmp_path), SMALL_BOARD, clocks, tmp_path, first_seed=20
    )


def test_close_timing_required_clock_missed(close_long_path, tmp_path):
    message = r"accelerator reaches \d\d\.\d MHz and needs 100, .*\$mul\S+ P to .*\$mul.*clock_mhz = \d\d\b"
    with pytest.raises(BuildError, match=message):
        close_long_path(is_clock_required=True)
    assert (tmp_path / "timing.txt").read_text().count("of CARRY4") >= 12


def test_close_timing_free_clock_takes_first_seed(close_long_path, tmp_path):
    attempt = close_long_path(is_clock_required=False)
    assert attempt.seed == 20
    assert attempt.fmax_mhz["core_clk"] < 100
    assert not list(tmp_path.glob("routed.*"))


def test_close_timing_keeps_routing(close_long_path, tmp_path):
    close_long_path(is_clock_required=False, keep_routing=True)
    (module,) = json.loads((tmp_path / "routed.json").read_text())["modules"].values()
    assert all("NEXTPNR_BEL" in cell["attributes"] for cell in module["cells"].values())
    assert "INTERCONNECT" in (tmp_path / "routed.sdf").read_text()
    assert ".DSP48.DSP_" in (tmp_path / "routed.fasm").read_text()


def test_close_timing_rejects_missing_accelerator_instance(database, pins, tmp_path):
    (tmp_path / "eccsoc.v").write_text(LONG_PATH.replace(" eccsoc_accelerator(core_clk", " renamed(core_clk"))
    (tmp_path / "eccsoc.xdc").write_text(pins)
    clocks = {"core_clk": 100, "sys_clk": 80}
    with pytest.raises(BuildError, match="no slice of the instance eccsoc_accelerator"):
        close_timing(
            tmp_path, synthesise_project(tmp_path), SMALL_BOARD, clocks, tmp_path, is_clock_required=False
        )


@pytest.fixture(scope="module")
def soc_build(database, tmp_path_factory):
    return build_bitstream(
        DESIGN, SMALL_BOARD, app=EXAMPLES / "thermometer", output_directory=tmp_path_factory.mktemp("build")
    )


@pytest.fixture(scope="module")
def primitives(soc_build):
    netlist = synthesise_project(generate_project(DESIGN, soc_build.board, BAUD))
    return json.loads(netlist.file.read_text())["modules"]["eccsoc"]["cells"]


@pytest.fixture(scope="module")
def is_set(soc_build, database):
    """Reads a feature from the bitstream file, at its bits in Project X-Ray's database."""
    frames = read_frames(soc_build.bitstream, soc_build.board)
    grid = json.loads((database / soc_build.board.die / "tilegrid.json").read_text())
    tables = {}

    def read_feature(tile, feature):
        tile_type, region = grid[tile]["type"], grid[tile]["bits"]["CLB_IO_CLK"]
        if tile_type not in tables:
            rows = map(str.split, (database / f"segbits_{tile_type.lower()}.db").read_text().splitlines())
            tables[tile_type] = {name: bits for name, *bits in rows}
        for bit in tables[tile_type][f"{tile_type}.{feature}"]:
            frame, index = map(int, bit.lstrip("!").split("_"))
            words = frames.get(int(region["baseaddr"], 16) + frame, [0] * FRAME_WORD_COUNT)
            if words[region["offset"] + index // 32] >> index % 32 & 1 == bit.startswith("!"):
                return False
        return True

    return read_feature


@pytest.mark.slow
def test_build_meets_clocks(soc_build):
    clocks = soc_build.summary["clocks"]
    assert clocks["accelerator"]["fmax_mhz"] >= clocks["accelerator"]["mhz"] >= 100
    assert soc_build.clocks_mhz["core_clk"] == find_fastest_clock_mhz(soc_build.attempt.fmax_mhz["core_clk"])
    assert soc_build.summary["engine"]["version"] in soc_build.report
    assert clocks["cpu"]["fmax_mhz"] >= clocks["cpu"]["mhz"] == 80
    assert 1000 < soc_build.attempt.accelerator_slice_count < min(5200, soc_build.attempt.slice_count)
    directory = soc_build.bitstream.parent
    assert (
        f"{soc_build.area.luts:,} of {soc_build.board.capacity.luts:,}"
        in (directory / "report.txt").read_text()
    )
    assert all((directory / name).stat().st_size for name in ("yosys.log", "nextpnr.log", "timing.txt"))


@pytest.mark.slow
def test_bitstream_has_part_idcode(soc_build, database):
    idcode = json.loads((database / soc_build.board.part / "part.json").read_text())["idcode"]
    assert bytes.fromhex("30018001") + idcode.to_bytes(4) in soc_build.bitstream.read_bytes()[:512]


@pytest.mark.slow
def test_bitstream_has_dsp_modes(soc_build, primitives, is_set):
    pins = [*(("INMODE", bit) for bit in range(5)), ("ALUMODE", 2), ("ALUMODE", 3), ("OPMODE", 6)]
    modes = []
    for tile, dsp in re.findall(
        r"^(\w+)\.DSP48\.(DSP_\d)\.ZIS_CLK_INVERTED",
        soc_build.attempt.read_file(ROUTED_FASM).decode(),
        re.MULTILINE,
    ):
        levels = []
        for bus, bit in pins:
            high, low = (is_set(tile, f"{dsp}_{bus}{bit}.DSP_{tie}_{tile[4]}") for tie in ("VCC", "GND"))
            assert high != low
            assert is_set(tile, f"DSP48.{dsp}.ZIS_{bus}_INVERTED[{bit}]")
            levels.append("1" if high else "0")
        modes.append(levels)
    dsps = [cell["connections"] for cell in primitives.values() if cell["type"] == "DSP48E1"]
    assert len(dsps) > 75
    assert sorted(modes) == sorted([ports[bus][bit] for bus, bit in pins] for ports in dsps)


@pytest.mark.slow
def test_bitstream_pins_match_litex_boards(soc_build, database):
    platform = Platform(variant=soc_build.board.variant)
    for name in "clk100", "cpu_reset", "serial", "spiflash", "user_led", "rgb_led", "user_btn", "user_sw":
        while platform.request(name, loose=True) is not None:
            pass
    inputs = {"clk100", "cpu_reset", "rx", "miso", "user_btn", "user_sw"}
    expected_directions = {
        pin: "in" if {name, subsignal} & inputs else "out"
        for _, (pin,), _, (name, _, subsignal) in platform.constraint_manager.get_sig_constraints()
    }
    # JA's pins 3, 4, 9 and 10.
    expected_directions |= dict.fromkeys(["A11", "D12", "A18", "K16"], "both")
    with (database / soc_build.board.part / "package_pins.csv").open() as file:
        package = {row["pin"]: row for row in csv.DictReader(file)}
    fasm = soc_build.attempt.read_file(ROUTED_FASM).decode()
    for pin, direction in expected_directions.items():
        tile, site = package[pin]["tile"], package[pin]["site"]
        # A tile numbers its two pins from the top. A tile at a bank's edge has only one pin.
        half = r"\d" if "SING" in tile else 1 - (int(site.rpartition("Y")[2]) + 1) % 2
        mode = r"\.IN_ONLY" if direction == "in" else r"\.DRIVE\."
        assert re.search(rf"^{tile}\.IOB_Y{half}\.\w*LVCMOS33\w*{mode}", fasm, re.MULTILINE), pin
        if direction == "both":
            assert re.search(rf"^{tile}\.IOB_Y{half}\.\w*LVCMOS33\w*\.IN$", fasm, re.MULTILINE), pin
            assert re.search(rf"^{tile}\.IOB_Y{half}\.PULLTYPE\.PULLUP", fasm, re.MULTILINE), pin
    assert len(set(re.findall(r"^\w+\.IOB_Y\d", fasm, re.MULTILINE))) == len(expected_directions) == 38


@pytest.mark.slow
def test_build_preserves_ring_oscillators(soc_build, primitives):
    luts = {name: cell for name, cell in primitives.items() if cell["type"] in ("LUT1", "LUT2")}
    driver = {cell["connections"]["O"][0]: name for name, cell in luts.items()}
    rings = set()
    for start in luts:
        ring = [start]
        while (predecessor := driver.get(luts[ring[-1]]["connections"]["I0"][0])) and predecessor not in ring:
            ring.append(predecessor)
        if predecessor == start:
            rings.add(frozenset(ring))
    assert sorted(map(len, rings)) == sorted(RING_LENGTHS)
    assert {luts[name]["parameters"]["INIT"] for ring in rings for name in ring} == {"01", "0111"}
    assert set(soc_build.attempt.looped_cells) == set().union(*rings)


@pytest.mark.slow
def test_build_repeats_identical_bitstream(soc_build, tmp_path):
    second_build = build_bitstream(
        DESIGN, soc_build.board, app=EXAMPLES / "thermometer", output_directory=tmp_path
    )
    assert second_build.bitstream.read_bytes() == soc_build.bitstream.read_bytes()


@pytest.mark.slow
def test_build_with_other_app_changes_only_rom_bits(soc_build, tmp_path):
    steps = []
    with use_reporter(lambda description: nullcontext(steps.append(description))):
        other = build_bitstream(DESIGN, soc_build.board, app=EXAMPLES / "atm", output_directory=tmp_path)
    assert set(steps) <= {"Compiling the node firmware", "Assembling and checking the bitstream"}
    assert other.attempt == soc_build.attempt

    old_frames, new_frames = (read_frames(result.bitstream, soc_build.board) for result in (soc_build, other))
    flip_counts = {}
    for address in old_frames | new_frames:
        old_words, new_words = (
            frames.get(address, [0] * FRAME_WORD_COUNT) for frames in (old_frames, new_frames)
        )
        flip_counts[address] = sum(
            (old_words[index] ^ new_words[index]).bit_count()
            for index in range(FRAME_WORD_COUNT)
            if index != FRAME_ECC_WORD_INDEX
        )
    assert {address >> 23 for address, count in flip_counts.items() if count} == {BLOCK_RAM_CONTENTS}
    images = (build_firmware(DESIGN, EXAMPLES / name).binary.read_bytes() for name in ("thermometer", "atm"))
    old_image, new_image = (int.from_bytes(image, "little") for image in images)
    assert sum(flip_counts.values()) == (old_image ^ new_image).bit_count()
