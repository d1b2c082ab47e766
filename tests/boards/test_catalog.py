import pytest

from eccsoc.boards.catalog import BOARDS, get_board
from eccsoc.soc.support.errors import BuildError


def test_get_board_normalises_name():
    assert get_board(" Arty_A7-100T\n") == BOARDS["arty-a7-100"]


def test_get_board_rejects_unknown_name():
    with pytest.raises(BuildError, match="try arty-a7-35 or arty-a7-100"):
        get_board("arty")
