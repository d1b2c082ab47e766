import pytest

from eccsoc import DesignError
from eccsoc.analysis.sweep.grid import create_grid
from eccsoc.gateware.presets import get_preset


def test_grid_expands_ranges_lists_and_names():
    points = create_grid(
        get_preset("k163"), ["Digit=32..64:32, none,64", "powers=1+3,none", "curve=SECT163R2"]
    )
    assert [(point.design.digit, point.design.powers) for point in points] == [
        (digit, powers) for digit in (32, 64, None) for powers in ((1, 3), ())
    ]
    assert {point.design.curve.name for point in points} == {"B-163"}


def test_invalid_combination_fails_one_point():
    valid_point, invalid_point = create_grid(
        get_preset("k163"), ["storage=block-ram", "bus-adders=false,true"]
    )
    assert valid_point.design.storage == "block-ram"
    assert "bus_adders must be false in a block RAM" in invalid_point.design


def test_maximum_point_count_is_accepted():
    assert len(create_grid(get_preset("k163"), ["clock_mhz=1..1000", "registers=10..19"])) == 10_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["digit=1..73", "clock_mhz=1..137"], "has 10,001 points"),
        ([f"digit=1..{10**24}"], f"has {10**24:,} points"),
        (["digits=8"], "the nearest is 'digit'"),
        (["digit"], "not KEY=VALUES"),
        (["digit="], "neither a value nor a range"),
        (["storage==SUM(1)"], "neither a value nor a range"),
        (["digit=8-16"], r"written 8\.\.16"),
        (["digit=16..8"], "is empty"),
        (["digit=8..16:0"], "is empty"),
        (["digit=wide"], "digit must be an integer"),
        (["digit=8", "DIGIT=9"], "specified twice"),
        (["name=a,b"], "cannot be swept"),
        (["Preset=b163,k163"], "cannot be swept; `eccsoc bench`"),
    ],
)
def test_invalid_argument_is_rejected(arguments, message):
    with pytest.raises(DesignError, match=message):
        create_grid(get_preset("k163"), arguments)
