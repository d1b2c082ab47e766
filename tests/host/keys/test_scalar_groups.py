"""A scalar whose hex is in groups is either decoded to its correct value or rejected."""

import random
import textwrap
from contextlib import suppress

import pytest

from eccsoc import InvalidKey, read_private_key
from eccsoc.gateware.curves.nist import BINARY_CURVES

pytestmark = pytest.mark.parametrize("curve", BINARY_CURVES.values(), ids=BINARY_CURVES)
LAYOUTS = ("0x", ", "), ("0x", " "), ("", ","), ("", " "), ("", "\n"), ("", ":"), ("", "-")


def generate_scalars(curve):
    """Yield random scalars. Every second one has a run of zero digits, which an unpadded word loses."""
    rng = random.Random(curve.name)
    for index in range(40):
        zeros = (16 ** rng.randrange(1, 6) - 1) << 4 * rng.randrange(curve.bits // 4)
        yield rng.randrange(1, curve.subgroup_order) & ~(zeros if index % 2 else 0)


def split_words(scalar, word_bits):
    return [scalar >> shift & (1 << word_bits) - 1 for shift in range(0, scalar.bit_length(), word_bits)][
        ::-1
    ]


def read_scalar(text, curve):
    return int.from_bytes(read_private_key(text.encode(), curve))


@pytest.mark.parametrize("word_bits", [8, 16, 24, 28, 32, 64, 128])
def test_unpadded_words_never_decode_to_wrong_key(word_bits, curve):
    for index, scalar in enumerate(generate_scalars(curve)):
        prefix, separator = LAYOUTS[index % len(LAYOUTS)]
        text = separator.join(f"{prefix}{word:x}" for word in split_words(scalar, word_bits))
        with suppress(InvalidKey):
            assert read_scalar(text, curve) == scalar, text


@pytest.mark.parametrize("word_bits", [8, 16, 32, 64])
def test_padded_words_are_read(word_bits, curve):
    for index, scalar in enumerate(generate_scalars(curve)):
        prefix, separator = LAYOUTS[index % len(LAYOUTS)]
        words = (f"{prefix}{word:0{word_bits // 4}x}" for word in split_words(scalar, word_bits))
        assert read_scalar(separator.join(words), curve) == scalar


def test_wrapped_hex_is_read(curve):
    scalar = next(generate_scalars(curve))
    for width in 4, 8, 10, 30, 60, 64:
        assert read_scalar(textwrap.fill(f"{scalar:0{2 * curve.element_bytes}x}", width), curve) == scalar
    for text in f"{scalar:x}", f"{scalar:#x}":
        assert read_scalar(textwrap.fill(text, 40), curve) == scalar
