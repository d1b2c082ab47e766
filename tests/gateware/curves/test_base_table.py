from collections import Counter

import pytest

from eccsoc.gateware.presets import get_preset


@pytest.mark.parametrize("name", ["x25519", "b233"])
def test_recoding_digit_pairs_are_independent_of_key(name):
    design = get_preset(name)
    curve, recoding = design.curve, design.curve.get_recoding(design.window)
    blinds = range(2**recoding.blind_bits)

    def count_digit_pairs(key):
        streams = [recoding.recode_scalar(curve.derive_scalar(key), blind) for blind in blinds]
        starts = range(recoding.first_width, len(streams[0]) - design.window, design.window)
        return [
            Counter(tuple(bits[start : start + 2 * design.window]) for bits in streams) for start in starts
        ]

    distances = [
        (first - second).total() / len(blinds)
        for first, second in zip(count_digit_pairs(1), count_digit_pairs(3**146), strict=True)
    ]
    # The last pairs include the final carry and the blind's own digits.
    assert max(distances[:-4]) < 1 / 1000
