import pytest

from eccsoc.boards.xc7.bitstream.encoding import encode_fasm
from eccsoc.boards.xc7.bitstream.features import apply_settings, decode_frames
from eccsoc.soc.support.errors import BuildError


@pytest.fixture
def encode(synthetic_device, synthetic_database):
    return lambda fasm: encode_fasm(fasm, synthetic_device, synthetic_database)


@pytest.fixture
def decode(synthetic_device, synthetic_database):
    return lambda frames: decode_frames(frames, synthetic_device, synthetic_database)


def test_encode_fasm_offsets_bits_by_tile(encode):
    frames = encode("# comment\n\nT0.MODE.HIGH\nT0.S0_A1.VCC_WIRE  # has no bits\n")
    assert frames == {0x100 + 99: [0, 0, 0, 0b11, *[0] * 97]}


@pytest.mark.parametrize("value", ["[63:0] = 64'h500", "[10:8] = 3'b101", "[11:8]=5"])
def test_decode_frames_assembles_vector(encode, decode, value):
    configuration = decode(encode(f"T0.SLICEM_X1.ALUT.INIT{value}"))
    assert configuration.features == {"T0": {"SLICEM_X1.ALUT.INIT": 0x500}}
    assert configuration.get_value("T0.SLICEM_X1.ALUT.INIT[10:9]") == 0b10
    assert configuration.unexplained_bits == []


def test_decode_frames_requires_clear_bits(encode, decode):
    assert decode(encode("T0.MODE.HIGH")).features == {"T0": {"MODE.HIGH": 1}}


def test_decode_frames_lists_partial_pattern(decode):
    configuration = decode({0x100 + 99: [0, 0, 0, 0b10, *[0] * 97], 0x900: [1, *[0] * 100]})
    assert configuration.unexplained_bits == [(0x100 + 99, 97), (0x900, 0)]


@pytest.mark.parametrize(
    "fasm, message",
    [
        ("T0.MODE.HIGH\nT0.MODE.LOW", "both sets and clears bit 97 of the frame 0x00000163"),
        ("T0.MODE.MIDDLE", r"sets T0.MODE.MIDDLE\[0\], which is not in"),
        ("\nT1.MODE.LOW", "line 2 of the FASM names no feature of a tile: 'T1.MODE.LOW'"),
        ("T0.MODE.LOW = 1'b2", "line 1 of the FASM names no feature"),
        ("T0.SLICEM_X1.ALUT.INIT[1:0] = 4", "more than 2 bits"),
    ],
)
def test_encode_fasm_rejects_invalid_line(encode, fasm, message):
    with pytest.raises(BuildError, match=message):
        encode(fasm)


def test_apply_settings_replaces_only_named_features():
    fasm = "T.MASK[45:0] = 46'h1\nT.INV[0]\nT.INV[1]\nT.OFF\nT.OFFSET\n"
    settings = {"T.MASK[3:0]": 6, "T.INV[1]": 0, "T.OFF": 0, "T.ON": 1}
    corrected = apply_settings(fasm, settings)
    assert corrected == "T.INV[0]\nT.OFFSET\nT.MASK[3:0] = 4'b0110\nT.ON\n"
    assert apply_settings(corrected, settings) == corrected
