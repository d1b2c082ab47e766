from eccsoc.protocol.wire_header import generate_wire_header
from eccsoc.soc.firmware_build.images import FIRMWARE_DIRECTORY


def test_wire_header_is_up_to_date():
    assert (FIRMWARE_DIRECTORY / "protocol/wire.h").read_text() == generate_wire_header()
