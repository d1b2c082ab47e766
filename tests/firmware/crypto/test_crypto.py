import hashlib
import hmac
import random
import subprocess
import zlib
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import BLAKE2s
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.poly1305 import Poly1305

from eccsoc.soc.firmware_build.images import FIRMWARE_DIRECTORY
from eccsoc.soc.support.tools import VALGRIND

# Every length in the first blocks, and the longest message.
SIZES = [*range(200), 4096]
SOFTWARE_ARX = Path(__file__).parents[1] / "native/arx.c"


@pytest.fixture
def generate_bytes():
    return random.Random(1).randbytes


def test_blake2s_of_rfc_7693_appendix_b(crypto_library):
    expected = "508c5e8c327c14e2e1a72ba34eeb452f37458b209ed63a294d999b4c86675982"
    assert crypto_library.call("blake2s", b"abc").hex() == expected


def test_hashes_agree_with_hashlib(crypto_library, generate_bytes):
    for size in SIZES:
        key, message = generate_bytes(32), generate_bytes(size)
        assert crypto_library.call("blake2s", message) == hashlib.blake2s(message).digest()
        assert crypto_library.call("extend", message, key) == hashlib.blake2s(key + message).digest()
        assert crypto_library.call("hmac", message, key) == hmac.digest(key, message, "blake2s")


@pytest.mark.parametrize("size", [0, 32, 61, 145])
def test_hkdf_agrees_with_cryptography(crypto_library, generate_bytes, size):
    salt, secret = generate_bytes(32), generate_bytes(size)
    assert crypto_library.call("hkdf", secret, salt) == HKDF(BLAKE2s(32), 64, salt, b"").derive(secret)


def test_aead_of_rfc_8439_section_2_8_2(crypto_library):
    plaintext = (
        b"Ladies and Gentlemen of the class of '99: If I could offer you only one tip for the future, "
        b"sunscreen would be it."
    )
    nonce, associated = bytes.fromhex("070000004041424344454647"), bytes.fromhex("50515253c0c1c2c3c4c5c6c7")
    sealed = crypto_library.call(
        "aead_seal", plaintext + bytes(16), bytes(range(0x80, 0xA0)), nonce, associated, 0
    )
    assert sealed[:16].hex() == "d31a8d34648e60db7b86afbc53ef7ec2"
    assert sealed[-16:].hex() == "1ae10b594f09e26a7e902ecbd0600691"


@pytest.mark.parametrize("offset", range(4))
def test_aead_agrees_with_cryptography_at_any_alignment(crypto_library, generate_bytes, offset):
    for size in SIZES:
        key, nonce, associated, plaintext = (
            generate_bytes(32),
            generate_bytes(12),
            generate_bytes(size % 37),
            generate_bytes(size),
        )
        sealed = ChaCha20Poly1305(key).encrypt(nonce, plaintext, associated)
        arguments = key, nonce, associated, offset
        assert crypto_library.call("aead_seal", bytes(offset) + plaintext + bytes(16), *arguments) == sealed
        assert crypto_library.call("aead_open", bytes(offset) + sealed, *arguments) == plaintext


def test_aead_rejects_any_change(crypto_library, generate_bytes):
    key, nonce, associated = generate_bytes(32), generate_bytes(12), generate_bytes(5)
    sealed = ChaCha20Poly1305(key).encrypt(nonce, generate_bytes(20), associated)
    for offset in range(len(sealed)):
        flipped = sealed[:offset] + bytes([sealed[offset] ^ 1 << offset % 8]) + sealed[offset + 1 :]
        assert crypto_library.call("aead_open", flipped, key, nonce, associated, 0) is None
        assert crypto_library.call("aead_open", sealed[:offset], key, nonce, associated, 0) is None
    assert crypto_library.call("aead_open", sealed, key, nonce, associated + b"\0", 0) is None


def test_poly1305_carries(crypto_library):
    """Random inputs almost never reach the longest carries."""
    choose = random.Random(2).choice
    limbs = [value.to_bytes(4, "little") for value in (0, 1, 2, 2**32 - 5, 2**32 - 1, 2**32 - 1)]
    for block_count in [1, 2, 3, 8] * 500:
        key, message = (b"".join(choose(limbs) for _ in range(count)) for count in (8, 4 * block_count))
        assert crypto_library.call("poly1305", message, key) == Poly1305.generate_tag(key, message)


@pytest.mark.parametrize("distance", range(-3, 5))
def test_poly1305_sums_around_the_prime(crypto_library, distance):
    # With r = 1, the sum of three blocks is theirs plus 3 * 2^128, and the prime is 2^130 - 5.
    key = b"\1".ljust(16, b"\0") + b"\xff" * 16
    message = (2**128 - 5 + distance).to_bytes(16, "little") + bytes(32)
    assert crypto_library.call("poly1305", message, key) == Poly1305.generate_tag(key, message)


@pytest.mark.parametrize("offset", range(4))
def test_crc_agrees_with_zlib(crypto_library, generate_bytes, offset):
    for size in SIZES:
        data = generate_bytes(size)
        assert crypto_library.call("crc32", bytes(offset) + data, offset) == zlib.crc32(data).to_bytes(
            4, "little"
        )


def test_valgrind_finds_no_secret_dependence(compile_native):
    sources = [*FIRMWARE_DIRECTORY.glob("crypto/*.c"), SOFTWARE_ARX, FIRMWARE_DIRECTORY / "hal/memory.c"]
    program = compile_native("constant_time", "-O2", Path(__file__).with_name("constant_time.c"), *sources)
    command = [VALGRIND.get_path(), "--quiet", "--error-exitcode=7", program]
    assert subprocess.run(command).returncode == 0
    assert subprocess.run([*command, "leak"], capture_output=True).returncode == 7


@pytest.mark.parametrize("corrupted_rotations", [None, "{16, 12, 8, 7}", "{16, 20, 24, 25}"])
def test_self_test_detects_wrong_block_function(compile_native, tmp_path, corrupted_rotations):
    text = (SOFTWARE_ARX).read_text()
    main = '#include "crypto/self_test.h"\nint main(void) { return !crypto_self_test(); }\n'
    (tmp_path / "main.c").write_text(
        (text.replace(corrupted_rotations, "{1, 2, 3, 4}") if corrupted_rotations else text) + main
    )
    sources = [
        *FIRMWARE_DIRECTORY.glob("crypto/*.c"),
        FIRMWARE_DIRECTORY / "hal/memory.c",
        tmp_path / "main.c",
    ]
    assert subprocess.run(compile_native("self_test", *sources)).returncode == bool(corrupted_rotations)
