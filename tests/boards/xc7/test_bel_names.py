import pytest

from eccsoc.boards.xc7.bel_names import format_himbaechel_bel_name, parse_bel_name
from eccsoc.boards.xc7.device import load_device


@pytest.fixture(scope="module")
def device(database):
    return load_device(database, "xc7a50t")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SLICE_X5Y120/A6LUT", ("SLICE_X5Y120", "A6LUT")),
        ("IOB_X1Y76/IOB33/PAD", ("IOB_X1Y76", "PAD")),
        # nextpnr-himbaechel's BEL for the pin E3, whose site is IOB_X1Y76 in package_pins.csv.
        ("X114Y77/IOB_X0Y1.IOB33M.PAD", ("IOB_X1Y76", "PAD")),
    ],
)
def test_parse_bel_name(device, name, expected):
    assert parse_bel_name(name, device) == expected


@pytest.mark.parametrize("site", ["SLICE_X5Y120", "DSP48_X1Y7", "RAMB18_X0Y3", "RAMB36_X0Y1"])
def test_himbaechel_name_round_trip(device, site):
    assert parse_bel_name(format_himbaechel_bel_name(site, "BEL", device), device) == (site, "BEL")
