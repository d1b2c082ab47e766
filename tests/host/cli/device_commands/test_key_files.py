"""Key files through `pubkey`, `ecdh` and a `Lab`."""

import base64
import json
import subprocess

import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from eccsoc import InvalidKey
from eccsoc.cli import main

KEY = bytes.fromhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a")
HEX, BASE64 = KEY.hex(), base64.b64encode(KEY).decode()
PRIVATE = X25519PrivateKey.from_private_bytes(KEY)
PUBLIC = PRIVATE.public_key()
PEM = PRIVATE.private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)
ENCODED_PUBLIC_KEYS = {
    "hex": PUBLIC.public_bytes_raw().hex().encode() + b"\n",
    "base64": base64.b64encode(PUBLIC.public_bytes_raw()) + b"\n",
    "pem": PUBLIC.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo),
    "der": PUBLIC.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo),
}


def run_command(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)])


@pytest.mark.parametrize("format", ENCODED_PUBLIC_KEYS)
def test_pubkey_output_format(format, lab_port):
    result = run_command("pubkey", "--key", BASE64, "--format", format.upper(), "--port", lab_port)
    assert result.stdout_bytes == ENCODED_PUBLIC_KEYS[format]


def test_pubkey_json_rejects_only_der(lab_port):
    options = "pubkey", "--key", HEX, "--json", "--port", lab_port, "--format"
    assert (
        json.loads(run_command(*options, "pem").stdout)["public_key"]
        == ENCODED_PUBLIC_KEYS["pem"].decode().rstrip()
    )
    assert run_command(*options, "der").exit_code == 2


def test_key_file_selects_preset_and_may_be_pipe(program, openssl, tmp_path):
    private, public = tmp_path / "ours", tmp_path / "public"
    private.write_bytes(openssl.run("ecparam", "-name", "sect163r2", "-genkey"))
    command = [program, "pubkey", "--key", "/dev/stdin", "--format", "pem"]
    public.write_bytes(subprocess.run(command, input=private.read_bytes(), capture_output=True).stdout)
    assert public.read_bytes() == openssl.run("pkey", "-in", private, "-pubout")
    record = json.loads(run_command("ecdh", "--key", "1", "--peer", public, "--json").stdout)
    x = openssl.run("pkey", "-in", private, "-pubout", "-outform", "DER")[-42:-21]
    assert (record["design"], record["shared_secret"]) == ("b163", x.hex())
    for options in ("--key", private, "--design", "x25519"), ("--key", PEM.decode()):
        assert "another curve: B-163" in run_command("ecdh", *options, "--peer", public).stderr


def test_lab_loads_key_from_path_bytes_or_text(lab, tmp_path):
    (path := tmp_path / "key").write_bytes(PEM)
    for source in KEY, PEM, bytearray(PEM), HEX, BASE64.encode(), path, str(path):
        with lab.load_key(source) as key:
            assert key.public_bytes("pem") == ENCODED_PUBLIC_KEYS["pem"]
    with lab.load_key(KEY) as key:
        assert {key.exchange(peer) for peer in ENCODED_PUBLIC_KEYS.values()} == {PRIVATE.exchange(PUBLIC)}
    with pytest.raises(InvalidKey, match="it is a public key"):
        lab.load_key(ENCODED_PUBLIC_KEYS["der"])
    with pytest.raises(TypeError, match="not int"):
        lab.load_key(1)
