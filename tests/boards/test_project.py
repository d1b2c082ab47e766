import pytest

from eccsoc.boards.catalog import BOARDS
from eccsoc.boards.project import generate_project
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.clocks import BAUD
from eccsoc.soc.support.errors import BuildError


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_generate_project_rejects_design_larger_than_every_board(board):
    with pytest.raises(BuildError, match=r"li2019-571 fits no Arty: .* 217,360 LUTs, .* has 63,400"):
        generate_project(get_preset("li2019-571"), board, BAUD)


@pytest.mark.parametrize("baud", [0, 300, 12_000_000])
def test_generate_project_rejects_baud_rate_out_of_range(baud):
    with pytest.raises(BuildError, match="from 9600 to 4000000"):
        generate_project(get_preset("x25519"), BOARDS["arty-a7-35"], baud)
