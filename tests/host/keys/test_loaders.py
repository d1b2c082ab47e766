import base64
import os
import re
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from hypothesis import example, given, settings
from hypothesis import strategies as st

from eccsoc import InvalidKey, InvalidPublicKey, design_for_key, read_private_key, read_public_key
from eccsoc.gateware.curves.montgomery import X25519
from eccsoc.gateware.curves.nist import BINARY_CURVES
from eccsoc.keys.encoded_key import EncodedKey
from eccsoc.keys.writer import format_public_key

KEY = bytes.fromhex("00fbff3ef0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449a44")
HEX, BASE64 = KEY.hex(), base64.b64encode(KEY).decode()
PRIVATE = X25519PrivateKey.from_private_bytes(KEY)
PEM = PRIVATE.private_bytes(
    serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)
DER = PRIVATE.private_bytes(
    serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
)
PUBLIC_PEM = PRIVATE.public_key().public_bytes(
    serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
)
PUBLIC_DER = PRIVATE.public_key().public_bytes(
    serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
)

TEXT_FORMATS = {
    "hex": HEX,
    "upper": "0X" + HEX.upper(),
    "colons": KEY.hex(":"),
    "spaces": f"  {KEY.hex(' ', 4)}\t",
    "no-break spaces": KEY.hex(" ").replace(" ", "\xa0"),
    "c array": ", ".join(f"0x{byte:02x}" for byte in KEY),
    "lines": f"\r\n{HEX[:30]}\r\n\r\n{HEX[30:]}\r\n",
    "comment": f"# the gateway\n{HEX}\n",
    "quoted": f'"{HEX}"',
    "wireguard": BASE64 + "\n",
    "jwk": base64.urlsafe_b64encode(KEY).decode().rstrip("="),
    "pem": PEM.decode(),
    "indented pem": "".join(f"  {line} \r\n\r\n" for line in PEM.decode().splitlines()),
    "pem pair": (PEM + PUBLIC_PEM).decode(),
    "pem body": PEM.decode().splitlines()[1],
    "pem on one line": " ".join(PEM.decode().split()),
    "der in hex": DER.hex(),
    "pkcs8 with its public key": (b"\x30\x51\2\1\1" + DER[5:] + b"\x81\x21\0" + PUBLIC_DER[-32:]).hex(),
    "quoted setting": f'PrivateKey = "{BASE64}"\nListenPort = 51820',
    "labelled": f"priv:\n    {KEY.hex(':')}",
    "wireguard's configuration": f"[Interface]\nListenPort = 51820\nPrivateKey = {BASE64}\n",
}


@pytest.fixture
def save_key(tmp_path):
    def save(data):
        (tmp_path / "key").write_bytes(data)
        return str(tmp_path / "key")

    return save


@pytest.mark.parametrize("form", TEXT_FORMATS)
def test_text_formats_decode_to_same_key(form, save_key):
    assert (
        read_private_key(TEXT_FORMATS[form]) == read_private_key(TEXT_FORMATS[form].encode(), "X25519") == KEY
    )
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        assert read_private_key(save_key(TEXT_FORMATS[form].encode(encoding)), X25519) == KEY


def test_der_and_public_keys_decode(save_key):
    assert read_private_key(save_key(DER), X25519) == KEY
    for data in PUBLIC_PEM, PUBLIC_DER:
        assert read_public_key(save_key(data), X25519) == PRIVATE.public_key().public_bytes_raw()


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.binary(min_size=31, max_size=31))
@example(b"\xff\xfe" + bytes(range(29)))
@example(b"\x30" + bytes(30))
@example(b"#" + bytes(30))
def test_raw_key_file_is_unchanged(tmp_path_factory, start):
    path = tmp_path_factory.getbasetemp() / "raw"
    path.write_bytes(start + b"\0")
    assert read_private_key(str(path), X25519) == start + b"\0"


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "empty"),
        (HEX[:-2].encode(), "31 bytes long, and X25519 requires 32"),
        (HEX[:-1].encode(), "63 hex digits"),
        (HEX[:32].encode(), "16 bytes long"),
        (HEX[:-1].encode() + b"O", "not a key in hex"),
        (KEY + b"\n", "33 bytes"),
        (PEM[:-40], "corrupt"),
        (b"[Interface]\nPrivateKey = (hidden)", "its PrivateKey is not base64"),
        (DER[:-1], "corrupt"),
        (PUBLIC_PEM, "it is a public key"),
        (
            PRIVATE.private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.PKCS8,
                serialization.BestAvailableEncryption(b"x"),
            ),
            "encrypted",
        ),
        (
            Ed25519PrivateKey.from_private_bytes(KEY).private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            ),
            "it is an Ed25519 key",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_error_has_cause_and_no_key(data, cause, save_key):
    with pytest.raises(InvalidKey, match=cause) as raised:
        read_private_key(save_key(data), X25519)
    assert HEX[8:16] not in repr(raised.value)


def test_mistyped_key_is_not_quoted():
    with pytest.raises(InvalidKey, match="no file has that name") as raised:
        read_private_key(HEX[:-1] + "g", X25519)
    assert HEX[8:16] not in str(raised.value)


def test_read_public_key_rejects_private_key(save_key):
    with pytest.raises(InvalidPublicKey, match="it is a private key"):
        read_public_key(save_key(PEM), X25519)


K233 = BINARY_CURVES["K-233"]


@pytest.mark.parametrize("text", ["0abc", "0xabc", "0x0ABC", "0a:bc", "00" * 40 + "0abc", "a bc"])
def test_scalar_with_any_leading_zeros(text):
    assert read_private_key(text, K233) == (0xABC).to_bytes(30)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("-5", "minus"),
        ("0xa, 0x1, 0x22", "3 groups of 1 to 2 digits"),
        ("0x12, -0x34", "minus"),
        ("0x1, 0x2345", "leading zeros"),
        ("1 2 3", "leading zeros"),
        ("priv:\n a588a4 9cccb15 991078f", "leading zeros"),
        ("01" * 31, "31 bytes long"),
        ("0a:bc:", "it is truncated"),
        ("priv:\n 0a:bc:\npub:\n 04", "corrupt or truncated"),
        ("A" * 39 + "B", "hex or base64"),
        *((name, "no file has that name.* 0x") for name in ("bad", "CAFE", "b233-a", "ed25519")),
    ],
)
def test_ambiguous_scalar_is_rejected(text, cause):
    with pytest.raises(InvalidKey, match=cause):
        read_private_key(text, K233)


@pytest.mark.parametrize("form", ["PEM", "DER"])
def test_openssl_binary_curve_keys_decode(openssl, save_key, form):
    scalar = 2**200 + 1
    private, public = openssl.write_private_key(K233, scalar), openssl.derive_public_key(K233, scalar)
    for command in ["ec"], ["pkcs8", "-topk8", "-nocrypt"]:
        data = openssl.run(*command, "-in", private, "-inform", "DER", "-outform", form)
        assert read_private_key(save_key(data), K233) == scalar.to_bytes(30)
    for kind, expected in ("uncompressed", public), ("compressed", openssl.compress_point(K233, public)):
        data = openssl.run(
            "ec", "-in", private, "-inform", "DER", "-pubout", "-conv_form", kind, "-outform", form
        )
        assert read_public_key(save_key(data), K233) == read_public_key(save_key(expected), K233) == expected


def test_unusable_binary_curve_key_error_has_cause(openssl, save_key):
    with_parameters = save_key(openssl.run("ecparam", "-name", "sect233r1", "-genkey"))
    assert len(read_private_key(with_parameters, BINARY_CURVES["B-233"])) == 30
    for curve in K233, X25519:
        with pytest.raises(InvalidKey, match=f"another curve: B-233 .* not {curve.name}; the design b233"):
            read_private_key(with_parameters, curve)
    private = openssl.write_private_key(K233, 5)
    for options, cause in (
        (["-aes128", "-passout", "pass:test"], "encrypted"),
        (["-param_enc", "explicit"], "name"),
    ):
        with pytest.raises(InvalidKey, match=cause):
            read_private_key(save_key(openssl.run("ec", "-in", private, "-inform", "DER", *options)), K233)


def test_key_on_curve_without_preset_decodes(openssl, monkeypatch):
    monkeypatch.setattr("eccsoc.design_file.table.PRESETS", {})
    private_key = openssl.write_private_key(K233, 5)
    for curve in None, "K-233", "sect233k1":
        assert int.from_bytes(read_private_key(private_key, curve)) == 5
    with pytest.raises(InvalidKey, match=r"another curve: K-233 \(sect233k1\), not X25519$"):
        read_private_key(private_key, "X25519")


def test_large_file_and_directory_are_rejected(save_key, tmp_path):
    path = save_key(b"")
    os.truncate(path, 1 << 36)
    for source, cause in (
        (path, "larger than 1 MiB"),
        ("/dev/zero", "larger than 1 MiB"),
        (tmp_path, "directory"),
    ):
        with pytest.raises(InvalidKey, match=cause):
            read_private_key(str(source), X25519)


def test_oversized_file_is_not_opened(save_key, monkeypatch):
    path = save_key(HEX.encode().ljust(1 << 20))
    assert read_private_key(path) == KEY
    os.truncate(path, (1 << 20) + 1)
    monkeypatch.setattr(Path, "open", pytest.fail)
    for source in path, bytes(2 << 20), "0" * (2 << 20):
        with pytest.raises(InvalidKey, match="larger than 1 MiB"):
            read_private_key(source)


def test_file_with_hex_name_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bad").write_text("cafe")
    assert read_private_key("bad", K233) == (0xCAFE).to_bytes(30)


def test_missing_path_is_not_decoded_as_base64():
    with pytest.raises(InvalidKey, match="no file has that name"):
        read_private_key("/home/alice/keys/the-gateway/x25519-private")
    for source in "keys/alice.pem", Path("1"):
        with pytest.raises(InvalidKey, match=f"{source}: No such file"):
            read_private_key(source, K233)


def test_text_file_of_raw_key_size_is_decoded_as_text(save_key):
    assert read_private_key(save_key("# clé\nabc".encode().ljust(30)), K233) == (0xABC).to_bytes(30)


def generate_encodings(text):
    """Yield `text` with the line endings and encodings that editors and Windows produce."""
    for variant in text, text.replace("\n", "\r\n"), "\n" + text.replace("\n", " \n\n"):
        yield from (variant.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16"))


@pytest.mark.parametrize("curve", [X25519, *BINARY_CURVES.values()], ids=lambda curve: curve.name)
def test_key_files_match_openssl(curve, openssl, save_key):
    generate_command = (
        ["genpkey", "-algorithm", "X25519"]
        if curve is X25519
        else ["ecparam", "-name", curve.noise_name, "-genkey"]
    )
    pem = openssl.run(*generate_command)

    def run_pkey(*options):
        return openssl.run("pkey", "-in", save_key(pem), *options)

    printed = run_pkey("-text", "-noout")
    private, public = (
        bytes.fromhex(digits.replace(":", ""))
        for digits in re.findall(r"(?:priv|pub):((?:\n .*)+)", printed.decode())
    )
    private = private.rjust(curve.element_bytes, b"\0")
    public_pem, public_der = run_pkey("-pubout"), run_pkey("-pubout", "-outform", "DER")
    for read, key, der, texts in (
        (read_private_key, private, run_pkey("-outform", "DER"), [pem, run_pkey("-text"), printed]),
        (read_public_key, public, public_der, [public_pem, run_pkey("-text_pub", "-noout"), printed]),
    ):
        for data in der, *(data for text in texts for data in generate_encodings(text.decode())):
            assert (read(data), design_for_key(data).curve) == (key, curve)
    assert format_public_key(public, curve, "pem") == public_pem
    assert format_public_key(public, curve, "der") == public_der
    for format in "hex", "base64":
        assert read_public_key(format_public_key(public, curve, format), curve) == public


def test_der_with_leading_parameters_decodes(openssl):
    parameters = openssl.run("ecparam", "-name", "sect233k1", "-outform", "DER")
    assert read_private_key(parameters + openssl.write_private_key(K233, 5).read_bytes()) == (5).to_bytes(30)


def test_wrong_file_kind_error_has_cause(openssl, save_key):
    signing_key, p256_key = (
        Ed25519PrivateKey.from_private_bytes(KEY),
        ec.derive_private_key(5, ec.SECP256R1()),
    )
    unencrypted, encrypted = serialization.NoEncryption(), serialization.BestAvailableEncryption(b"x")
    traditional, ssh = serialization.PrivateFormat.TraditionalOpenSSL, serialization.PrivateFormat.OpenSSH
    signing_pem = signing_key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, unencrypted
    )
    point = openssl.derive_public_key(K233, 5)
    explicit = "ec", "-in", openssl.write_private_key(K233, 5), "-inform", "DER", "-param_enc", "explicit"
    causes = {
        "it is an Ed25519 key": [
            signing_key.private_bytes(
                serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, unencrypted
            ),
            signing_key.private_bytes(serialization.Encoding.PEM, ssh, unencrypted),
            signing_key.public_key().public_bytes(
                serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
            ),
            openssl.run("pkey", "-in", save_key(signing_pem), "-text", "-noout"),
        ],
        "it is an encrypted": [
            PRIVATE.private_bytes(serialization.Encoding.DER, serialization.PrivateFormat.PKCS8, encrypted),
            p256_key.private_bytes(serialization.Encoding.PEM, traditional, encrypted),
        ],
        "another curve.* secp256r1, not K-233": [
            p256_key.private_bytes(serialization.Encoding.DER, traditional, unencrypted)
        ],
        "another curve.* X25519, not K-233": [PEM, TEXT_FORMATS["wireguard's configuration"]],
        "algorithm: rsa": [
            rsa.generate_private_key(65537, 1024).private_bytes(
                serialization.Encoding.PEM, traditional, unencrypted
            )
        ],
        "it is a public key": [
            point,
            openssl.compress_point(K233, point).hex(),
            *(format_public_key(point, K233, format) for format in ("hex", "pem", "der", "base64")),
        ],
        "it is a certificate": [openssl.run("req", "-x509", "-key", save_key(signing_pem), "-subj", "/CN=a")],
        "holds no key; .* -genkey": [openssl.run("ecparam", "-name", "sect233k1")],
        "does not name its curve": [
            openssl.run("pkey", "-in", save_key(openssl.run(*explicit)), "-text", "-noout")
        ],
        "2 different keys": ["priv: 01\npriv: 02"],
    }
    for cause, files in causes.items():
        for data in files:
            with pytest.raises(InvalidKey, match=cause):
                read_private_key(data, K233)


def test_repr_contains_no_key():
    encoded_key = EncodedKey(PEM, private=True)
    assert repr(KEY)[8:20] not in repr([encoded_key, encoded_key._parsed_keys])
