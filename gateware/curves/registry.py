"""The curves that eccsoc supports, whether or not a preset uses them."""

from .curve import Curve
from .montgomery import X25519
from .nist import BINARY_CURVES

KNOWN_CURVES: dict[str, Curve] = {X25519.name: X25519, **BINARY_CURVES}
