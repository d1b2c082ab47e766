"""The errors of `build` and `bench --pnr` that need no toolchain."""

import pytest

from eccsoc.boards.catalog import BOARDS

BOARD = BOARDS["arty-a7-35"]


@pytest.mark.parametrize(
    "arguments", [["build", "--board", BOARD.name], ["bench", "--pnr"]], ids=["build", "pnr"]
)
def test_missing_toolchain_names_installer(eccsoc, arguments):
    assert "openXC7" in eccsoc(*arguments, status=1, PRJXRAY_DB_DIR="").stderr


def test_unknown_board_lists_known_boards(eccsoc):
    assert "arty-a7-35 or arty-a7-100" in eccsoc("build", "--board", "basys3", status=2).stderr
