"""Adds a prime curve to a copy of the package, as docs/contributing.md describes, and checks it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PEM = serialization.Encoding.PEM
PUBLIC_FORMAT = serialization.PublicFormat.SubjectPublicKeyInfo
PRESET = 'Design(name="p256", curve=P256, multiplier="montgomery", bus_adders=False, storage="block-ram"),'
#: Each is a file in `gateware/`, a text that occurs once in it, and the text to insert before that.
INSERTIONS = [
    ("curves/curve.py", "BINARY = auto()", "WEIERSTRASS = auto()\n    "),
    ("curves/registry.py", "from .curve ", "from ..commands.p256 import P256\n"),
    ("curves/registry.py", "**BINARY_CURVES", "P256.name: P256, "),
    ("commands/formulas.py", "binary_ecdh, ", "p256, "),
    ("commands/formulas.py", "CurveFamily.BINARY:", "CurveFamily.WEIERSTRASS: lambda _: p256.FORMULAS, "),
    ("presets.py", "from .design ", "from .commands.p256 import P256\n"),
    ("presets.py", "*_FAST_PRESETS,", PRESET),
]


@pytest.fixture(scope="module")
def run_eccsoc(tmp_path_factory):
    package = tmp_path_factory.mktemp("p256") / "eccsoc"
    shutil.copytree(ROOT / "host", package)
    for name in "boards", "firmware", "gateware", "soc":
        shutil.copytree(ROOT / name, package / name)
    shutil.copy(Path(__file__).with_name("p256.py"), package / "gateware/commands")
    for name, anchor, insertion in INSERTIONS:
        path = package / "gateware" / name
        before, after = path.read_text().split(anchor)
        path.write_text(before + insertion + anchor + after)

    def run_eccsoc(*arguments):
        command = [sys.executable, "-c", "from eccsoc.cli import main; main()", *arguments]
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    return run_eccsoc


def encode_private_key(key):
    return key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()).decode()


def encode_public_key(key):
    return key.public_key().public_bytes(PEM, PUBLIC_FORMAT).decode()


@pytest.mark.parametrize("scalar", [5, 3**161])
def test_pubkey_selects_curve_from_key_file(run_eccsoc, scalar):
    key = ec.derive_private_key(scalar, ec.SECP256R1())
    result = run_eccsoc("pubkey", "--key", encode_private_key(key), "--format", "pem")
    assert result.stdout == encode_public_key(key), result.stderr


def test_ecdh_matches_cryptography(run_eccsoc):
    key, peer = (ec.derive_private_key(scalar, ec.SECP256R1()) for scalar in (7**91, 11**73))
    result = run_eccsoc("ecdh", "--key", encode_private_key(key), "--peer", encode_public_key(peer))
    assert result.stdout.strip() == key.exchange(ec.ECDH(), peer.public_key()).hex(), result.stderr


def test_ecdh_rejects_point_off_curve(run_eccsoc):
    key = ec.derive_private_key(7**91, ec.SECP256R1())
    assert (
        "not on the curve"
        in run_eccsoc("ecdh", "--key", encode_private_key(key), "--peer", "04" + "01" * 64).stderr
    )


def test_node_handshake_with_openssl(run_eccsoc):
    result = run_eccsoc("demo", "--design", "p256")
    assert result.returncode == 0, result.stderr
    assert "Noise_XX_secp256r1_ChaChaPoly_BLAKE2s" in result.stdout
