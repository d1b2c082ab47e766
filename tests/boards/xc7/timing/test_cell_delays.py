"""Cell delays, against those in public Vivado reports for -1 parts. docs/timing.md lists the reports.

Vivado counts a slice's multiplexers in the cell that follows them, so a figure can be a sum of ours.
"""

import pytest

from eccsoc.boards.xc7.cells import Cell, Net
from eccsoc.boards.xc7.timing.cell_delays import load_cell_library
from eccsoc.boards.xc7.timing.sdf import FAST_MAX, FAST_MIN, SLOW_MAX, SLOW_MIN

#: The model may be this much safer than Vivado, and this much less safe, which is rounding.
MAX_PESSIMISM_NS, MAX_OPTIMISM_NS = 0.06, 0.002

CARRY_PORTS = "CIN CYINIT S0 S1 S2 S3 DI2 O0 O1 O2 O3 CO1 CO2 CO3"
LUT_RAM_PORTS = "CLK WE DI1 WA1 WA2 WA4 WA6 A3 O6"
RAM_PORTS = "CLKARDCLK CLKBWRCLK ADDRARDADDR5 DIADI0 ENBWREN REGCEB DOADO0"
DSP_PORTS = "CLK A0 B0 PCIN0 P0 PCOUT0"
READ_FIRST = {"WRITE_MODE_A": "READ_FIRST", "WRITE_MODE_B": "READ_FIRST"}
COMBINATIONAL = dict.fromkeys(["AREG", "BREG", "MREG", "PREG"], "0")

#: The slice type, kind, BEL, ports and parameters of each cell.
CELLS = {
    "ff": ("SLICEL", "SLICE_FFX", "AFF", "CK D CE SR Q", {}),
    "ff_m": ("SLICEM", "SLICE_FFX", "AFF", "CK D CE SR Q", {}),
    "second_ff": ("SLICEL", "SLICE_FFX", "A5FF", "CK D CE SR Q", {}),
    "second_ff_m": ("SLICEM", "SLICE_FFX", "A5FF", "CK D CE SR Q", {}),
    "async_ff": ("SLICEL", "SLICE_FFX", "AFF", "CK D CE SR Q", {}),
    "lut": ("SLICEL", "SLICE_LUTX", "A6LUT", "A1 O6", {}),
    "lut5": ("SLICEL", "SLICE_LUTX", "A5LUT", "A1 A5 O5", {}),
    "carry": ("SLICEL", "CARRY4", "CARRY4", CARRY_PORTS, {}),
    "carry_m": ("SLICEM", "CARRY4", "CARRY4", CARRY_PORTS, {}),
    "f7a": ("SLICEL", "SELMUX2_1", "F7AMUX", "0 1 S0 OUT", {}),
    "f7b": ("SLICEL", "SELMUX2_1", "F7BMUX", "0 1 S0 OUT", {}),
    "f8": ("SLICEL", "SELMUX2_1", "F8MUX", "0 1 S0 OUT", {}),
    "lut_ram": ("SLICEM", "SLICE_LUTX", "A6LUT", LUT_RAM_PORTS, {}),
    "lut_ram5": ("SLICEM", "SLICE_LUTX", "A5LUT", "CLK DI1 A3 O5", {}),
    "last_lut_ram5": ("SLICEM", "SLICE_LUTX", "D5LUT", "CLK DI1 A3 O5", {}),
    "ram": ("", "RAMB36E1", "", RAM_PORTS, {}),
    "read_first_ram": ("", "RAMB18E1", "", RAM_PORTS, READ_FIRST),
    "dsp": ("", "DSP48E1", "", DSP_PORTS, {}),
    "combinational_dsp": ("", "DSP48E1", "", DSP_PORTS, COMBINATIONAL),
}

#: The cell, the arc, the multiplexer before it, and Vivado's slow maximum and fast minimum, where known.
DELAYS = [
    ("ff", "CK Q", "CLK AFF", 0.456, 0.141),
    ("ff_m", "CK Q", "CLK AFF", 0.518, 0.164),
    ("second_ff", "CK Q", "CLK A5FF", 0.419, 0.128),
    ("second_ff_m", "CK Q", "CLK A5FF", 0.478, 0.148),
    ("lut", "A1 O6", "", 0.124, 0.045),
    ("lut", "A1 O6", "A5FF AMUX", 0.299, 0.099),
    ("lut", "A1 O6", "A5LUT AMUX", 0.326, 0.107),
    ("lut", "A1 O6", "CARRY4_O3 DMUX", 0.306, None),
    ("lut5", "A1 O5", "", 0.152, None),
    ("lut5", "A5 O5", "", 0.118, 0.048),
    ("carry", "CIN CO3", "", 0.114, 0.039),
    ("carry_m", "CIN CO3", "", 0.117, None),
    ("carry", "CIN CO1", "", 0.157, None),
    ("carry", "CIN O0", "", 0.222, 0.054),
    ("carry", "CIN O1", "", 0.334, 0.091),
    ("carry", "CIN O2", "", 0.239, 0.065),
    ("carry", "CIN O3", "", 0.313, 0.090),
    ("carry", "CYINIT O0", "", 0.482, None),
    ("carry", "S0 CO3", "A6LUT CARRY4", 0.532, None),
    ("carry_m", "S0 CO3", "A6LUT CARRY4", 0.513, None),
    ("carry", "S1 CO3", "B6LUT CARRY4", 0.550, None),
    ("carry", "S1 O2", "B6LUT CARRY4", 0.580, None),
    ("carry", "S3 CO3", "D6LUT CARRY4", 0.401, None),
    ("carry", "DI2 CO3", "CX CARRY4_DI2", 0.398, None),
    ("f7a", "S0 OUT", "", 0.276, 0.085),
    ("f7a", "1 OUT", "B6LUT F7AMUX", 0.214, None),
    ("f7b", "0 OUT", "D6LUT F7BMUX", 0.238, None),
    ("f8", "0 OUT", "", 0.104, None),
    ("lut_ram", "A3 O6", "", 0.124, None),
    ("last_lut_ram5", "A3 O5", "", 0.150, None),
    ("ram", "CLKARDCLK DOADO0", "", 2.454, None),
    ("combinational_dsp", "A0 PCOUT0", "", 4.036, None),
    ("combinational_dsp", "PCIN0 P0", "", 1.518, None),
]

#: The cell, the input, the multiplexer before it, and Vivado's slow setup and fast hold times, where known.
CHECKS = [
    ("ff", "D", "A6LUT AFF", -0.029, 0.091),
    ("ff_m", "D", "A6LUT AFF", -0.077, 0.120),
    ("ff", "D", "AX AFF", 0.067, 0.070),
    ("ff", "D", "BX BFF", 0.081, 0.066),
    ("ff", "D", "CARRY4_O0 AFF", -0.062, 0.105),
    ("ff", "CE", "CE AFF", 0.205, -0.039),
    ("ff_m", "CE", "CE AFF", 0.169, -0.016),
    ("ff", "SR", "SR AFF", 0.429, -0.018),
    ("ff_m", "SR", "SR AFF", 0.524, None),
    ("async_ff", "SR", "SR AFF", 0.405, None),
    ("lut_ram", "WA1", "", None, 0.310),
    ("lut_ram", "WA6", "", None, 0.170),
    ("lut_ram", "WE", "", None, 0.047),
    ("lut_ram", "DI1", "", None, 0.144),
    ("lut_ram5", "DI1", "", 0.161, 0.147),
    ("ram", "ADDRARDADDR5", "", 0.566, 0.183),
    ("ram", "DIADI0", "", None, 0.296),
    ("read_first_ram", "DIADI0", "", None, 0.155),
    ("ram", "ENBWREN", "", None, 0.096),
    ("ram", "REGCEB", "", 0.360, 0.069),
    ("dsp", "B0", "", 0.450, None),
]


@pytest.fixture(scope="module")
def library(database):
    return load_cell_library(database)


def create_cell(name):
    slice_type, kind, bel, ports, parameters = CELLS[name]
    attributes = {f"X_ORIG_PORT_{port}": port for port in ports.split()}
    attributes |= {} if name == "async_ff" else {"X_FFSYNC": "1"}
    nets = {port: Net(port, "") for port in ports.split()}
    return Cell(name, kind, "", bel, parameters, attributes, nets, []), slice_type


def get_multiplexer_delay(library, slice_type, ends):
    return library.get_multiplexer_delay(slice_type, *ends.split()) if slice_type and ends else (0,) * 4


def compute_delay_margins(library, name, arc, multiplexer, slow_max_ns, fast_min_ns):
    """Return by how much each of the model's figures is safer than Vivado's."""
    cell, slice_type = create_cell(name)
    timing = library.get_timing(cell, slice_type)
    delay = (timing.paths | timing.launches)[tuple(arc.split())]
    before = get_multiplexer_delay(library, slice_type, multiplexer)
    margins = [delay[SLOW_MAX] + before[SLOW_MAX] - slow_max_ns]
    return margins if fast_min_ns is None else [*margins, fast_min_ns - delay[FAST_MIN] - before[FAST_MIN]]


def compute_check_margins(library, name, port, multiplexer, setup_ns, hold_ns):
    """Return by how much each of the model's figures is safer than Vivado's."""
    cell, slice_type = create_cell(name)
    check = library.get_timing(cell, slice_type).checks[port]
    before = get_multiplexer_delay(library, slice_type, multiplexer)
    clock = get_multiplexer_delay(library, slice_type, "CLK AFF")
    model_times = (
        check.setup_ns + before[SLOW_MAX] - clock[SLOW_MIN],
        check.fast_hold_ns - before[FAST_MIN] + clock[FAST_MAX],
    )
    return [
        ours - theirs
        for ours, theirs in zip(model_times, (setup_ns, hold_ns), strict=True)
        if theirs is not None
    ]


@pytest.mark.parametrize("row", DELAYS, ids=lambda row: " ".join(row[:3]))
def test_delay_agrees_with_vivado(library, row):
    margins = compute_delay_margins(library, *row)
    assert -MAX_OPTIMISM_NS <= min(margins) <= max(margins) <= MAX_PESSIMISM_NS


@pytest.mark.parametrize("row", CHECKS, ids=lambda row: " ".join(row[:3]))
def test_check_agrees_with_vivado(library, row):
    margins = compute_check_margins(library, *row)
    assert -MAX_OPTIMISM_NS <= min(margins) <= max(margins) <= MAX_PESSIMISM_NS


def test_dsp_register_stages_limit_period(library):
    cell, _ = create_cell("dsp")
    assert library.get_timing(cell, "").internal_period_ns > 2
