"""The ARX unit's register map."""

from enum import IntEnum

from ..bus.registers import WORD_BYTES, AccessMode, Field, Register, RegisterMap

MAP_BYTES = 256
WINDOW_WORDS = 16
#: The latency from the `ack` of a write to `COMMAND` to the earliest `ack` of the next access.
BLOCK_CYCLES = 196


class Function(IntEnum):
    BLAKE2S = 0
    CHACHA20 = 1


FUNCTION_DESCRIPTIONS = {
    Function.BLAKE2S: "Compresses `MESSAGE`. `STATE` has the chaining value in words 0 to 7, the byte count "
    "in 12 and 13, and the last-block flag (all ones) in 14. The result is in words 0 to 7.",
    Function.CHACHA20: "Computes a keystream block. `STATE` has the key in words 4 to 11, the counter in "
    "12, and the nonce in 13 to 15. The result is in all words.",
}

STATE = Register(
    "STATE",
    0x00,
    AccessMode.READ_WRITE,
    f"{WINDOW_WORDS} words: a function's input, and then its result. Reading a word wipes it. "
    "Write only full words.",
)
MESSAGE = Register(
    "MESSAGE",
    0x40,
    AccessMode.WRITE,
    f"{WINDOW_WORDS} words: a BLAKE2s block, which accepts byte writes. Every command wipes it.",
)
COMMAND = Register(
    "COMMAND",
    0x80,
    AccessMode.WRITE,
    "Runs a function on one block.",
    (Field("FUNCTION", 0, 1, "The function's code."),),
)
REGISTER_MAP = RegisterMap(
    "ARX",
    (STATE, MESSAGE, COMMAND),
    size_bytes=MAP_BYTES,
    alignment_bytes=WORD_BYTES * WINDOW_WORDS,
    constants={f"FUNCTION_{function.name}": function.value for function in Function},
)
