from unittest.mock import call, create_autospec

import pytest

from eccsoc.cli.device_commands.board_console import MAX_LINE_LENGTH, execute_command, read_lines
from eccsoc.soc.simulator.board import SimulatedBoard


@pytest.mark.parametrize(
    ("line", "expected_calls"),
    [
        (" \r\n", []),
        ("press 1\n", [call.press([1])]),
        ("  Press\tBTN0  10\r\n", [call.press([0], 10)]),
        ("press BTN0+3 10", [call.press([0, 3], 10)]),
        ("hold 2", [call.hold([2])]),
        ("release 2", [call.release([2])]),
        ("switch SW3 ON", [call.set_switch(3, True)]),
        ("switch 0 off", [call.set_switch(0, False)]),
        ("temperature -3.5", [call.set_temperature(-3.5)]),
        ("wait 60", [call.wait(60)]),
    ],
)
def test_command_controls_board(line, expected_calls):
    board = create_autospec(SimulatedBoard, instance=True)
    execute_command(board, line)
    assert board.method_calls == expected_calls


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("push 1", "not one of: press"),
        ("press 0+", "from 0 to 3"),
        ("press one", "from 0 to 3"),
        ("temperature 21,5", "such as 2 or 21.5"),
    ],
)
def test_invalid_command_is_rejected(line, message):
    with pytest.raises(ValueError, match=message):
        execute_command(create_autospec(SimulatedBoard, instance=True), line)


def test_input_stops_at_unbounded_line(capsys):
    with open("/dev/zero") as stream:  # noqa: PTH123
        assert list(read_lines(stream)) == []
    assert f"longer than {MAX_LINE_LENGTH:,} characters" in capsys.readouterr().err
