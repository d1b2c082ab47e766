import tracemalloc
from collections import Counter

import pytest

from eccsoc.errors import InvalidVectorFile
from eccsoc.vectors.parser import Kind, parse_cases, read_cases

FIELDS = {"INPUT_SCALAR": "1a" * 32, "INPUT_U": "2b" * 32, "OUTPUT_U": "3c" * 32}
CASE = "".join(f"{name} = {digits}\n" for name, digits in FIELDS.items())
FILE = f"# two cases\n\nCOUNT = 1\n{CASE}\nCOUNT = 2\n{CASE}"
RFC_TEXT = f"""
   Input scalar:
     {"1a" * 32}
   Input scalar as a number (base 10):
     1234
     5678
   Input u-coordinate:
     {"2b" * 16}
     {"2b" * 16}
   Output u-coordinate:
     {"3c" * 32}
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "cases.txt").write_bytes(text.encode(encoding))
        return read_cases(tmp_path / "cases.txt")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        FILE,
        FILE.upper(),
        FILE.lower().rstrip(),
        FILE.replace("\n", "\r\n\r\n"),
        FILE.replace("\n", " \t\r"),
        FILE.replace(" = ", ":0x"),
        CASE * 2,
        RFC_TEXT * 2,
    ],
    ids=["clean", "upper", "lower", "blank lines", "cr", "colons", "no counts", "from the rfc"],
)
def test_layouts_parse_to_same_cases(read, text, encoding):
    cases = [(case.curve, case.kind, case.fields) for case in read(text, encoding)]
    assert cases == [("X25519", Kind.RFC_7748, FIELDS)] * 2


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no case"),
        (FILE.replace("OUTPUT_U", "OUTPUT", 1), "line 4: the case lacks OUTPUT_U"),
        (FILE[: FILE.rindex("INPUT_U")], "line 9: the case lacks INPUT_U and OUTPUT_U"),
        (FILE[:-3], "OUTPUT_U has 62"),
        (FILE.replace("2b", "2x", 1), "line 5: INPUT_U is not hex"),
        ("\f\n[B-163]\nQx = 1\nQy = 2\n", "line 3: the case lacks D, or RESULT"),
        ("d = 1\nQx = 2\nQy = 3\n", "heading"),
        ("[B-163]\n[secp256k1]\nQx = 1\nQy = 2\nResult = F\n", "line 3: .* heading"),
        ("#" * (17 << 20), "larger than 16 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_malformed_file_is_rejected(read, text, cause):
    with pytest.raises(InvalidVectorFile, match=cause):
        read(text)


@pytest.mark.parametrize(
    "name, kind, cases_per_curve",
    [
        ("KAS_ECC_CDH_PrimitiveTest.txt", Kind.CDH, 25),
        ("KeyPair.rsp", Kind.KEY_PAIR, 10),
        ("PKV.rsp", Kind.VALIDATION, 12),
    ],
)
def test_nist_files_parse(vectors, name, kind, cases_per_curve):
    cases = read_cases(vectors / name)
    assert {case.kind for case in cases} == {kind}
    assert list(Counter(case.curve for case in cases).values()) == [cases_per_curve] * 15


def test_unrelated_lines_use_no_memory():
    text = "x = 1\n" * 10_000 + CASE
    tracemalloc.start()
    try:
        assert len(list(parse_cases(text))) == 1
        assert tracemalloc.get_traced_memory()[1] < len(text)
    finally:
        tracemalloc.stop()
