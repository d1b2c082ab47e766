"""The register maps of `software`, `field` and `point`. Registers of `dedicated` keep their offsets."""

from dataclasses import replace

from ...bus.registers import AccessMode, Field, Register, RegisterMap
from .. import registers as dedicated
from ..registers import ID, LADDER_CYCLES, NOISE

MAGICS = {"software": 0xECC0, "field": 0xECC1, "point": 0xECC2}

STATUS = replace(
    dedicated.STATUS, fields=tuple(dedicated.STATUS[name] for name in ("BUSY", "SEEDED", "NOISE_FAULT"))
)
CYCLES = replace(
    dedicated.CYCLES,
    access=AccessMode.READ_WRITE,
    description="The cycles in which the arithmetic was active. Any write zeroes this and `LADDER_CYCLES`.",
)
RANDOM = Register(
    "RANDOM",
    0x40,
    AccessMode.READ,
    "A new word from the DRBG, for which the read stalls. Zero unless `SEEDED` is set.",
)
RESULT = replace(
    dedicated.RESULT,
    description="The result of the last scalar multiplication in `point`, or of the last `store` in `field`.",
)

#: The size of the `field` partition's register file. Register 0 is always zero.
FIELD_REGISTERS = 32
INSTRUCTION = Register(
    "INSTRUCTION",
    0x44,
    AccessMode.WRITE,
    "Queues one field operation. Every other access stalls until the queue has been executed.",
    (
        Field("OPERATION", 0, 5, "The design's operations are numbered from 1, in `ecc_formulas.h`."),
        Field("TARGET", 5, 5, "The destination register. Register 0 ignores writes, and reads zero."),
        Field("LEFT", 10, 5, "The left operand's register."),
        Field("RIGHT", 15, 5, "The right operand's register. A squaring needs the same operand twice."),
        Field("LEFT_TERM", 20, 5, "With bus adders, a register that is added to the left operand."),
        Field("RIGHT_TERM", 25, 5, "With bus adders, a register that is added to the right operand."),
        Field("LEFT_MINUS", 30, 1, "Subtracts `LEFT_TERM` instead."),
        Field("RIGHT_MINUS", 31, 1, "Subtracts `RIGHT_TERM` instead."),
    ),
)
OPERAND = Register(
    "OPERAND", dedicated.PEER.offset, AccessMode.WRITE, "The element that `load` reads, and then wipes."
)

START = Register(
    "START",
    0x48,
    AccessMode.WRITE,
    "Multiplies a point by `SCALAR`. While busy, every write is ignored.",
    (Field("PROGRAM", 0, 2, "0: the base point. 1: `PEER`. 2 (binary curves): `PEER` and the cofactor."),),
)
PEER = replace(
    dedicated.PEER, description="The first coordinate of a point, which the hardware does not validate."
)
CLEAR = Register(
    "CLEAR", dedicated.ACKNOWLEDGE.offset, AccessMode.WRITE, "Any write wipes `RESULT` and `MASK`."
)
SCALAR = Register(
    "SCALAR",
    0x300,
    AccessMode.WRITE,
    "The private key. Write all of its words, in order. The hardware does not check its range.",
)
UNPROVEN = Register(
    "UNPROVEN",
    0x4C,
    AccessMode.READ,
    "1 if the last result is zero or has failed a check, and must not be used.",
)
MASK = Register("MASK", 0x400, AccessMode.WRITE, "A random element, which scales the projective coordinates.")

COMMON_REGISTERS = (ID, STATUS, CYCLES, LADDER_CYCLES, NOISE, RANDOM)
#: By partition.
REGISTER_MAPS = {
    "software": RegisterMap("ECC", COMMON_REGISTERS),
    "field": RegisterMap("ECC", (*COMMON_REGISTERS, INSTRUCTION, OPERAND, RESULT)),
    "point": RegisterMap("ECC", (*COMMON_REGISTERS, CLEAR, START, UNPROVEN, PEER, RESULT, SCALAR, MASK)),
}
