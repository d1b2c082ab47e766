"""Error messages never quote a private key."""

import base64

import pytest
from click.testing import CliRunner

from eccsoc.cli import main

KEY = bytes.fromhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a")
HEX, BASE64 = KEY.hex(), base64.b64encode(KEY).decode()


def run_command(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)])


def contains_key_fragment(message, key):
    digits = "".join(key.split())
    return any(digits[start : start + 10] in "".join(message.split()) for start in range(len(digits) - 9))


@pytest.mark.parametrize(
    "key", [HEX, "0x" + HEX.upper(), KEY.hex(":"), KEY.hex(" ", 4), KEY.hex("\n", 15), BASE64, BASE64[:-1]]
)
@pytest.mark.parametrize(
    "line",
    [
        "pubkey --key{}",
        "pubkey --key:{}",
        "pubkey --ky{}",
        "pubkey --{}",
        "pubkey -k{}",
        "pubkey --key 1 {}",
        "pubkey --key 1 --design {}",
        "pubkey --key 1 --format {}",
        "pubkey --key 1 --baud={}",
        "pubkey --key 1 --port {}",
        "pubkey --key {}.pem",
        "ecdh --key 1 --peer{}",
        "--key{} pubkey",
        "{}",
        "designs {}",
        "kat {}",
    ],
)
def test_misplaced_key_is_redacted(line, key):
    result = run_command(*(word.format(key) for word in line.split()))
    assert result.exit_code and isinstance(result.exception, SystemExit)
    assert not contains_key_fragment(result.output, key)


def test_long_path_is_not_redacted(tmp_path):
    path = tmp_path / "Users/Alice/Documents/Test/Vectors/KeyPair.rsp"
    assert str(path) in run_command("kat", path).output
    assert str(path) in run_command("pubkey", "--key", path).output


def test_short_key_joined_to_option_is_redacted():
    result = run_command("pubkey", "--key12ab")
    assert (result.exit_code, "12ab" in result.output, "Put a space" in result.output) == (2, False, True)
    assert "'--ke'" in run_command("pubkey", "--ke").output


@pytest.mark.parametrize("text", [HEX, BASE64, f"PrivateKey = {BASE64}", f'key = "{HEX}"', f"{HEX} = 1"])
def test_misplaced_key_file_is_redacted(text, tmp_path):
    (path := tmp_path / "key").write_text(text)
    for arguments in ("designs", "--show", path), ("kat", path):
        result = run_command(*arguments)
        assert result.exit_code == 1
        assert not contains_key_fragment(result.output, HEX) and not contains_key_fragment(
            result.output, BASE64
        )
