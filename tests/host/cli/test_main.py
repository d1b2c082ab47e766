"""Shell completion, help and error messages."""

import pytest
from click.testing import CliRunner

from eccsoc.cli import main

KEY = bytes(range(32))


@pytest.mark.parametrize(
    "line, expected",
    [
        ("eccsoc dem", "plain,demo"),
        ("eccsoc bench x25519 X25519-sm", "plain,x25519-small"),
        ("eccsoc demo --design b571-f", "plain,b571-fast"),
        ("eccsoc export mine", "file,mine"),
        ("eccsoc bench absent.toml --part", "plain,--partition"),
        ("eccsoc load --board arty-a7-1", "plain,arty-a7-100"),
        ("eccsoc load --app l", "plain,lab"),
        ("eccsoc ecdh --peer k", "file,k"),
        ("eccsoc send --port a", "plain,auto"),
    ],
)
def test_shell_completion(line, expected):
    environment = {
        "_ECCSOC_COMPLETE": "bash_complete",
        "COMP_WORDS": line,
        "COMP_CWORD": str(line.count(" ")),
    }
    assert CliRunner().invoke(main, prog_name="eccsoc", env=environment).output.split() == [expected]


def test_help_does_not_truncate_summaries():
    assert (
        "...\n"
        not in CliRunner().invoke(main, ["--help"], terminal_width=78).output.partition("Commands:")[2]
    )


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        (["pubkey", "--key", KEY.hex()[:-2]], 1, "31 bytes long"),
        (["pubkey", "--key", KEY.hex()[:8], KEY.hex()[8:]], 2, "quotes"),
        (["ecdh", "--key", KEY.hex(), "--peer", "00" * 32], 1, "low order"),
        (["ecdh", "--key", KEY.hex()], 2, "--peer"),
        (["demo", "--design", "[red]x2551"], 2, "'[red]x2551'; try x25519"),
        (["demo", "--port", "no-such-port"], 1, "no such port"),
        (["kat", "no-such-file"], 1, "No such file"),
        (["sim", "--trace", "no-such-directory/trace.vcd"], 1, "cannot write"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_error_names_cause_and_omits_key(eccsoc, arguments, status, cause):
    result = eccsoc(*arguments, status=status)
    assert cause in result.stderr
    assert not result.stdout
    assert KEY.hex()[8:20] not in result.stderr
