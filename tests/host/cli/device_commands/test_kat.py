"""`eccsoc kat`."""

import json

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from eccsoc.gateware.curves.nist import BINARY_CURVES

NIST_FILES = "KAS_ECC_CDH_PrimitiveTest.txt", "KeyPair.rsp", "PKV.rsp"
KEY = bytes(range(32))
PRIVATE = X25519PrivateKey.from_private_bytes(KEY)
PEER = X25519PrivateKey.from_private_bytes(KEY[::-1]).public_key()
CASE_TEMPLATE = f"INPUT_SCALAR = {KEY.hex()}\nINPUT_U = {PEER.public_bytes_raw().hex()}\nOUTPUT_U = {{}}\n"


def test_kat_rfc_7748_reports_skipped_sections(eccsoc, vectors):
    text = eccsoc("kat", vectors / "rfc7748.txt", vectors / "PKV.rsp", "--design", "x25519").stdout
    assert "[X25519] 3 of 3 passed on x25519" in text
    assert "[B-233] 12 skipped: the device works on X25519" in text


def test_kat_nist_files_on_one_design(eccsoc, vectors):
    text = eccsoc("kat", *(vectors / name for name in NIST_FILES), "--design", "b163").stdout
    assert text.endswith("47 passed, 0 failed, 658 skipped\n")


@pytest.mark.slow
def test_kat_nist_files_on_all_binary_curves(eccsoc, vectors):
    text = eccsoc("kat", *(vectors / name for name in NIST_FILES)).stdout
    assert "[P-521] 12 skipped: no preset has the curve" in text
    assert text.endswith("470 passed, 0 failed, 235 skipped\n")


def test_kat_selects_presets_and_detects_mismatches(eccsoc, openssl, tmp_path):
    text = ""
    for curve in BINARY_CURVES["B-163"], BINARY_CURVES["K-233"]:
        point, size = openssl.derive_public_key(curve, 5), curve.element_bytes
        x, y, z = point[1:-size].hex(), point[-size:].hex(), openssl.derive(curve, 5, point, True).hex()
        cdh = f"QCAVSx={x}\nQCAVSy={y}\ndIUT=5\nQIUTx={x}\nQIUTy={y}\nZIUT="
        q, wide = f"Qx={x}\nQy={y}\n", f"Qx=1{x}\nQy={y}\n"
        valid_cases = [cdh + z, q + "d=5", q + "Result=P", wide + "Result=F"]
        invalid_cases = [
            cdh + x,
            q + "d=6",
            q + "d=0",
            f"Qx={x}\nQy={x}\nd=5",
            q + "Result=F",
            wide + "Result=P",
        ]
        text += "\n".join([f"[{curve.name}]", *valid_cases, *invalid_cases, ""])
    (tmp_path / "cases").write_text(text)
    sections = json.loads(eccsoc("kat", tmp_path / "cases", "--json", status=1).stdout)["sections"]
    outcomes = [(section["design"], section["passed"], len(section["failures"])) for section in sections]
    assert outcomes == [("b163", 4, 6), ("k233", 4, 6)]


def test_kat_fails_on_mismatch(eccsoc, lab_port, tmp_path):
    (tmp_path / "cases").write_text(
        CASE_TEMPLATE.format(PRIVATE.exchange(PEER).hex()) + CASE_TEMPLATE.format("ab" * 32)
    )
    report = json.loads(eccsoc("kat", tmp_path / "cases", "--port", lab_port, "--json", status=1).stdout)
    assert (report["passed"], report["failed"]) == (1, 1)
    assert report["sections"][0]["failures"][0].startswith("line 4: expected abab")


def test_kat_fails_if_no_case_ran(eccsoc, tmp_path):
    (tmp_path / "cases").write_text("[P-521]\nd = 1\nQx = 2\nQy = 3\n")
    assert "nothing ran" in eccsoc("kat", tmp_path / "cases", status=1).stderr
