import zlib

import pytest
from cobs import cobs
from hypothesis import given
from hypothesis import strategies as st

from eccsoc import DeviceError
from eccsoc.protocol.frames import Decoder, Frame, Reassembler, count_wire_bytes, split_message

INFO = Frame(0x01, 0x12345678)


def test_documented_frames():
    assert INFO.encode().hex(" ") == "00 07 01 01 78 56 34 12 05 80 c1 15 8c 00"
    corruption_report = bytes.fromhex("00 03 01 ff 01 01 01 01 02 01 01 05 34 65 c5 44 00")
    assert Decoder().feed(corruption_report) == [Frame(0xFF, 0, b"\1\0\0")]


@given(st.sampled_from([0, 1, 239, 240, 241, 480, 4112]), st.randoms())
def test_reassembly_in_any_order_and_chunking(size, random):
    message = random.randbytes(size)
    frames = split_message(0x12, 7, message)
    random.shuffle(frames)
    wire, decoder, reassembler = b"".join(frame.encode() for frame in frames), Decoder(), Reassembler()
    assert len(wire) == count_wire_bytes(message)
    chunk_size = random.randint(1, 300)
    chunks = [wire[start : start + chunk_size] for start in range(0, len(wire), chunk_size)]
    results = [reassembler.add(frame) for chunk in chunks for frame in decoder.feed(chunk)]
    assert results == [None] * (len(frames) - 1) + [message]


@given(st.binary(max_size=600))
def test_decoder_resynchronizes_after_invalid_bytes(invalid_bytes):
    decoder = Decoder()
    assert not any(decoder.feed(invalid_bytes))
    assert decoder.feed(INFO.encode())[-1] == INFO


def test_decoder_detects_every_bit_flip():
    wire = int.from_bytes(INFO.encode())
    for bit in range(8, 8 * 13):
        assert not any(Decoder().feed((wire ^ 1 << bit).to_bytes(14)))


def test_decoder_rejects_other_version():
    body = b"\2" + bytes(6)
    with pytest.raises(DeviceError, match="version 2"):
        Decoder().feed(cobs.encode(body + zlib.crc32(body).to_bytes(4, "little")) + b"\0")
