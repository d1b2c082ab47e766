import pytest

from eccsoc.gateware.bus.registers import AccessMode, Register, RegisterMap


@pytest.mark.parametrize("offset", [0x0, 0x6, 0x20], ids=["duplicate", "misaligned", "out of range"])
def test_register_map_rejects_bad_offset(offset):
    registers = Register("FIRST", 0x0, AccessMode.READ, ""), Register("SECOND", offset, AccessMode.READ, "")
    with pytest.raises(ValueError, match=f"TEST register SECOND has offset {offset:#x}"):
        RegisterMap("TEST", registers, size_bytes=0x20)
