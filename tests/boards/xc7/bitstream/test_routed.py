"""The check on a design with one of each primitive, which the installed engine routes."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from eccsoc.boards.catalog import BOARDS
from eccsoc.boards.rom import create_placeholder
from eccsoc.boards.xc7.bitstream.assembly import read_frames, write_bitstream, write_frames
from eccsoc.boards.xc7.bitstream.check import BitstreamMismatch, check_frames
from eccsoc.boards.xc7.bitstream.encoding import encode_fasm
from eccsoc.boards.xc7.bitstream.features import apply_settings, decode_frames
from eccsoc.boards.xc7.bitstream.intent import Intent
from eccsoc.boards.xc7.bitstream.interconnect import Interconnect
from eccsoc.boards.xc7.bitstream.netlist import Netlist, Primitive, read_netlist
from eccsoc.boards.xc7.bitstream.primitives.pads import locate_pads
from eccsoc.boards.xc7.cells import read_cells
from eccsoc.boards.xc7.device import load_device
from eccsoc.boards.xc7.toolchain import find_engine

pytestmark = pytest.mark.slow

BOARD = BOARDS["arty-a7-35"]


@pytest.fixture(scope="module")
def directory(route_small):
    defines = "`define HAS_RAM256X1S\n" if find_engine().is_himbaechel else ""
    return route_small(defines + Path(__file__).with_name("primitives.v").read_text()).directory


@pytest.fixture(scope="module")
def intent(directory, database, pins):
    device = load_device(database, BOARD.die)
    cells = read_cells(directory / "routed.json", device)
    placement = {name: (cell.site, cell.bel) for name, cell in cells.items()}
    netlist = read_netlist(directory / "netlist.json")
    return Intent(device, netlist, placement, locate_pads(netlist, pins, database / BOARD.part))


@pytest.fixture(scope="module")
def engine_fasm(directory):
    return (directory / "routed.fasm").read_text()


@pytest.fixture(scope="module")
def fasm(intent, engine_fasm):
    return intent.correct_fasm(engine_fasm)


@pytest.fixture
def check(intent, database, tmp_path):
    """Checks FASM as it is, through a .bit file."""

    def check_fasm(fasm, intent=intent):
        write_frames(encode_fasm(fasm, intent.device, database), BOARD, tmp_path / "top.bit")
        return check_frames(read_frames(tmp_path / "top.bit", BOARD), intent, database)

    return check_fasm


def find_input_switch(fasm, device, site, pin):
    """Return the line of `fasm` that drives the interconnect's mux before the slice input `pin`."""
    tile = device.tiles_by_site[site]
    (source,) = tile.type.pips.source[tile.type.pips.destination == tile.sites[site].pins[pin].wire]
    number = tile.type.wire_names[source].rpartition("IMUX")[2]
    (line,) = re.findall(
        rf"^INT_{tile.name.partition('_')[2]}\.IMUX(?:_L)?{number}\.\w+$", fasm, re.MULTILINE
    )
    return line


def test_write_bitstream_accepts_engine_output(engine_fasm, intent, tmp_path):
    summary = write_bitstream(engine_fasm, intent, BOARD, tmp_path / "top.bit")
    assert summary.switch_count > 5000
    assert (tmp_path / "top.bit").stat().st_size > 2_000_000


def test_write_bitstream_removes_rejected_file(engine_fasm, intent, pins, database, tmp_path):
    pads = locate_pads(intent.netlist, pins.replace("D10", "H5"), database / BOARD.part)
    with pytest.raises(BitstreamMismatch, match=r"the port dout at IOB_\w+ has no LVCMOS33 output driver"):
        write_bitstream(engine_fasm, replace(intent, pads=pads), BOARD, tmp_path / "top.bit")
    assert not (tmp_path / "top.bit").exists()


@pytest.mark.parametrize(
    "pin, message",
    [
        ("D5", "write address bit 4 of ram32m at .* is constant 1, expected constant 0"),
        ("C5", r"C[56]LUT \(the RAM ram32m\), whose function of \(s\[32\], .*, constant 1\) is not in"),
    ],
)
def test_check_rejects_unrouted_constant_address_pin(check, fasm, intent, pin, message):
    site, _ = intent.get_locations(intent.netlist.cells["ram32m"], "SLICE_")[0]
    with pytest.raises(BitstreamMismatch, match=message):
        check(apply_settings(fasm, {find_input_switch(fasm, intent.device, site, pin): 0}))


@pytest.mark.parametrize("pin", ["INMODE1", "CARRYINSEL2"])
def test_check_rejects_missing_dsp_tie_off(check, fasm, pin):
    tie = re.search(rf"^\S+_{pin}\.DSP_GND_[LR]$", fasm, re.MULTILINE)[0]
    with pytest.raises(BitstreamMismatch, match=f"{pin} of .*, expected constant 0"):
        check(apply_settings(fasm, {tie: 0}))


def test_check_rejects_swapped_lut_pins(check, fasm, intent):
    """Exchanges two inputs in the table and not in the routing, which is the same as the reverse."""
    ((site, bel),) = intent.get_locations(intent.netlist.cells["lut"], "SLICE_")
    tile = intent.device.tiles_by_site[site]
    name = f"{tile.name}.{tile.sites[site].type}_X{tile.sites[site].x}.{bel[0]}LUT.INIT[63:0]"
    table = int(re.search(rf"{re.escape(name)} = 64'b(\d+)", fasm)[1], 2)
    swapped = sum((table >> (row & ~3 | (row & 1) << 1 | row >> 1 & 1) & 1) << row for row in range(64))
    with pytest.raises(BitstreamMismatch, match=rf"depends on {site}/{bel}, whose function of \(s\[8\], "):
        check(apply_settings(fasm, {name: swapped}))


def test_check_rejects_wrong_pll_filter(check, fasm):
    name = re.search(r"^\S+\.TABLE\[9:0\]", fasm, re.MULTILINE)[0]
    with pytest.raises(BitstreamMismatch, match=r"PLLE2_ADV.TABLE\[9:0\] is 0x3b4, expected 0x3d4"):
        check(apply_settings(fasm, {name: 0x3B4}))


def test_check_follows_pll_override(check, fasm, intent, directory):
    overrides = {"pll": {"CLKFBOUT_MULT": 27, "DIVCLK_DIVIDE": 2}}
    retuned = replace(intent, netlist=read_netlist(directory / "netlist.json", overrides))
    check(retuned.correct_fasm(fasm), retuned)
    with pytest.raises(BitstreamMismatch, match=r"CLKFBOUT_CLKOUT1_LOW_TIME\[5:0\] is 0x8, expected 0xe"):
        check(fasm, retuned)


def test_check_rejects_inverted_output_enable(check, fasm):
    inverter = re.search(r"^\S+\.ZINV_T1$", fasm, re.MULTILINE)[0]
    with pytest.raises(BitstreamMismatch, match=r"T of the port dout is the inverse of s\[106\], expected s"):
        check(apply_settings(fasm, {inverter: 0}))


def test_check_rejects_disabled_clock_buffer(check, fasm):
    enable = re.search(r"^HCLK_\S+\.ENABLE_BUFFER\.\w+$", fasm, re.MULTILINE)[0]
    with pytest.raises(BitstreamMismatch, match=r"its buffer ENABLE_BUFFER.HCLK_CK_BUFHCLK.* is off"):
        check(apply_settings(fasm, {enable: 0}))


def test_check_rejects_disabled_address_cascade(check, fasm):
    lower, upper = "BRAM_L_X6Y5", "BRAM_L_X6Y10"
    switch = f"{lower}.BRAM_ADDRARDADDRU3.BRAM_CASCINTOP_ADDRARDADDRU3"
    check(apply_settings(fasm, {switch: 1, f"{upper}.CASCOUT_ARD_ACTIVE": 1}))
    with pytest.raises(BitstreamMismatch, match=f"its buffer {upper}.CASCOUT_ARD_ACTIVE is off"):
        check(apply_settings(fasm, {switch: 1, f"{upper}.CASCOUT_ARD_ACTIVE": 0}))


def test_settings_substitute_rom(database):
    """A RAMB36E1 of width 36 holds word i in bits 32i to 32i + 31 of its INIT parameters."""

    def create_intent(words, rom=None):
        bits = "".join(f"{word:032b}"[::-1] for word in words)
        parameters = {f"INIT_{line:02X}": bits[256 * line :][:256][::-1] for line in range(128)}
        netlist = Netlist({"rom": Primitive("rom", "RAMB36E1", parameters, {}, {})}, {}, {})
        return Intent(
            load_device(database, BOARD.die), netlist, {"rom": ("RAMB36_X0Y1", "RAMB36E1")}, {}, rom
        )

    old, new = create_placeholder(1024), [0x12345678 * index % 2**32 for index in range(1000)]
    assert create_intent(old, (old, new)).settings == create_intent(new + [0] * 24).settings


def test_settings_agree_with_engine(engine_fasm, intent, database):
    """The engine is a second implementation of the settings. It differs only in its known faults."""
    frames = encode_fasm(engine_fasm, intent.device, database)
    configuration = decode_frames(frames, intent.device, database)
    faults = r"DSP_GND_|DSP_VCC_|ZIS_|CASCREG_1|TABLE\[|BRAM36_\w+_1$"
    if find_engine().is_himbaechel:
        faults += r"|MASK\[|[ABCD]LUT.INIT"
    compared = {name: value for name, value in intent.settings.items() if not re.search(faults, name)}
    assert {name: configuration.get_value(name) for name in compared} == compared
    assert len(compared) > 600


def test_encode_fasm_equals_fasm2frames(fasm, intent, database, tmp_path):
    if not shutil.which("fasm2frames"):
        pytest.skip("Project X-Ray's fasm2frames is not on PATH")
    (tmp_path / "top.fasm").write_text(fasm)
    command = ["fasm2frames", "--db-root", database, "--part", BOARD.part, "top.fasm", "top.frames"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    lines = (tmp_path / "top.frames").read_text().replace(",", " ").splitlines()
    rows = ([int(word, 16) for word in line.split()] for line in lines)
    expected = {address: words for address, *words in rows if any(words)}
    assert encode_fasm(fasm, intent.device, database) == expected


def test_interconnect_accepts_vivado_bitstream(database):
    """Project X-Ray's harness for the Arty was built by Vivado."""
    harness = database / "harness/arty-a7/swbut/design.bit"
    if not harness.exists():
        pytest.skip(f"{harness} is not installed")
    device = load_device(database, BOARD.die)
    configuration = decode_frames(read_frames(harness, BOARD), device, database)
    assert configuration.unexplained_bits == []
    assert Interconnect(device, configuration, database).errors == []
    assert any(
        name.startswith("ENABLE_BUFFER") for names in configuration.features.values() for name in names
    )
