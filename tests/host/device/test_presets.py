"""Every preset, through the UART: its results against another library's, and its cycles."""

import math
import random
import re
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from eccsoc import Lab
from eccsoc.analysis.benchmark import measure_lab_cycles
from eccsoc.analysis.published import PAPERS
from eccsoc.gateware.curves.encoding import PointEncoding
from eccsoc.gateware.presets import PRESETS

FIGURES = Path(__file__).parents[3] / "docs" / "figures.md"
QUICK = "x25519", "b163", "k233"
#: The published cycle counts. Nguyen's is unattainable with its multiplier, whose bound replaces it.
PAPER_CYCLES = {paper.preset: paper.cycles for paper in PAPERS} | {"nguyen2023": 750_000}
#: The maximum `ecdh_cycles`.
MAX_ECDH_CYCLES = {
    "x25519": 9_000,
    "x25519-fast": 5_500,
    "x25519-small": 34_000,
    "x25519-nodsp": 27_500,
    "b233": 2_050,
    "b163-fast": 400,
    "b409-fast": 2_700,
    "b571-fast": 1_813,
}


class X25519Reference:
    def _load_key(self, curve, scalar):
        return X25519PrivateKey.from_private_bytes(curve.encode_integer(scalar))

    def derive_public_key(self, curve, scalar):
        return self._load_key(curve, scalar).public_key().public_bytes_raw()

    def derive(self, curve, scalar, point, cofactor):
        return self._load_key(curve, scalar).exchange(X25519PublicKey.from_public_bytes(point))


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in PRESETS]
)
def test_preset_matches_reference_in_constant_cycles(name, openssl):
    curve, rng = PRESETS[name].curve, random.Random(name)
    reference = openssl if curve.encoding is PointEncoding.SEC_1 else X25519Reference()
    scalar_limit = curve.key_limit
    cycle_counts = set()
    with Lab.simulated(name) as lab:
        for scalar in 1, scalar_limit - 1, rng.randrange(1, scalar_limit):
            peer = reference.derive_public_key(curve, rng.randrange(1, scalar_limit))
            with lab.load_key(curve.encode_integer(scalar)) as key:
                assert key.public_key() == reference.derive_public_key(curve, scalar)
                timings = [lab.last_timing]
                assert key.exchange(peer) == reference.derive(curve, scalar, peer, False)
                timings.append(lab.last_timing)
                if curve.encoding is PointEncoding.SEC_1:
                    compressed = openssl.compress_point(curve, peer)
                    assert key.exchange(compressed, cofactor=True) == openssl.derive(
                        curve, scalar, peer, True
                    )
                    timings.append(lab.last_timing)
            cycle_counts.add(tuple((timing.ladder, timing.accelerator) for timing in timings))
        measured = measure_lab_cycles(lab)
    documented = re.search(rf"^\| `{name}` \| \S+ \| (\S+) \| (\S+) \| (\S+) \|", FIGURES.read_text(), re.M)
    assert documented.groups() == tuple(
        f"{measured[f'{kind}_cycles']:,}" for kind in ("keygen", "ecdh", "ladder")
    )
    assert measured["ecdh_cycles"] <= MAX_ECDH_CYCLES.get(name, math.inf)
    if PRESETS[name].window:
        assert measured["keygen_cycles"] <= 0.4 * measured["ecdh_cycles"]
    (operations,) = cycle_counts
    assert all(0 < ladder < total for ladder, total in operations)
    if published := PAPER_CYCLES.get(name):
        assert max(ladder for ladder, _ in operations) <= max(1.05 * published, published + 40)
