"""Prints docs/registers.md when run as `python -m eccsoc.gateware.codegen.register_page`."""

from collections.abc import Iterable, Iterator

from ..accelerator import registers as reg
from ..accelerator.partitions import registers as coprocessor
from ..bus.registers import COORDINATE_STRIDE, WORD_BITS, Field, Register
from ..commands.operations import Operation
from ..hash import arx_registers as arx
from .markdown import format_markdown_table

INTRODUCTION = f"""\
# Registers

<!-- Made by `python -m eccsoc.gateware.codegen.register_page` from the register maps in gateware/. -->

The accelerator is a classic Wishbone slave of {reg.MAP_BYTES} bytes. Write whole {WORD_BITS}-bit words.
Unused and write-only addresses read zero. In the C header, `ecc_registers.h`, `ECC_STATUS_OFFSET` is an
offset and `ECC_STATUS_BUSY` is a mask.

After a reset, wait until `STATUS` has `BUSY` clear and `SEEDED` or `NOISE_FAULT` set. Then, for each command:

1. Write `PEER`, if the operation reads it.
2. Write `COMMAND`, and wait for `DONE` or the interrupt.
3. Read `ERRORS`. The command failed if any bit of {reg.FAILURE_MASK:#x} (`ECC_ERRORS_FAILURES`) is set.
4. Read `RESULT` and check it against `PARITY`, or write `KEY` if it is `LOAD`.
   After a key's last word, read `ERRORS` again for `BAD_KEY`.
5. Write `ACKNOWLEDGE`.

Several of the reasons to refuse a peer's key may be set at once. The lowest is the cause.

While busy, only `INTERRUPT` and the command `ABORT` may be written. Without a seed, or after a noise fault,
every operation but `WIPE` and `ABORT` fails. Reading `NOISE` before `SEEDED` starts the seeding again.
"""

PARTITIONS_INTRODUCTION = f"""\
## The other partitions

Everything above is `dedicated`'s. The [other three](partitions.md) have the same ports, but never interrupt,
and drop a write of less than a word without a flag. `STATUS` has only `BUSY`, `SEEDED` and `NOISE_FAULT`.
`MAGIC` is {", ".join(f"0x{magic:X} in `{name}`" for name, magic in coprocessor.MAGICS.items())}.
"""

ARX_INTRODUCTION = f"""\
## The ARX unit

BLAKE2s and ChaCha20 run in a Wishbone slave of their own, on the CPU's clock. It has {arx.MAP_BYTES} bytes,
and its header is `arx_registers.h`. Write the input, write `COMMAND`, and read the whole result. The first
access after `COMMAND` waits for the block, which always takes {arx.BLOCK_CYCLES} cycles.

The unit supplies each function's constants. Words of `STATE` that a function does not name must be zero. They
are, after a reset and once a result has been read: the unit then holds nothing of any block.
"""


def _bits(field: Field) -> str:
    return f"{field.shift + field.width - 1}:{field.shift}" if field.width > 1 else str(field.shift)


def _map(listed: Iterable[Register]) -> str:
    return format_markdown_table(
        ["Offset", "Name", "Access", "Meaning"],
        ([f"{r.offset:#05x}", f"`{r.name}`", r.access.value, r.description] for r in listed),
    )


def _fields(listed: Iterable[Register], heading: str) -> Iterator[str]:
    for register in listed:
        if register.fields:
            rows = ([_bits(field), f"`{field.name}`", field.description] for field in register.fields)
            yield from (
                f"{heading} {register.name}\n",
                format_markdown_table(["Bits", "Name", "Meaning"], rows),
            )


def _partitions() -> Iterator[str]:
    common = coprocessor.MAPS["software"]
    yield from (PARTITIONS_INTRODUCTION, _map(common))
    for name in "field", "point":
        own = [register for register in coprocessor.MAPS[name] if register not in common]
        yield from (f"`{name}` adds:\n", _map(own))
    yield from _fields([coprocessor.INSTRUCTION, coprocessor.START], "###")


def generate_register_page() -> str:
    everything = (*reg.REGISTERS, *reg.WINDOWS)
    parts = [
        INTRODUCTION,
        "## Map\n",
        _map(everything),
        f"`PEER` and `RESULT` hold a point. Its coordinates are {COORDINATE_STRIDE:#x} bytes apart, each "
        "with its least significant word first.\n",
        "## Operations\n",
        format_markdown_table(
            ["Code", "Name", "Effect"], ([o.value, f"`{o.name}`", o.spec.description] for o in Operation)
        ),
        *_fields(reg.REGISTERS, "##"),
        *_partitions(),
    ]
    functions = ([f.value, f"`{f.name}`", text] for f, text in arx.FUNCTIONS.items())
    parts += [
        ARX_INTRODUCTION,
        _map(arx.REGISTERS),
        format_markdown_table(["`COMMAND`", "Name", "Effect"], functions),
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    print(generate_register_page(), end="")
