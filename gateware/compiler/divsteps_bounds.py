"""The step count of an inversion by divsteps, and the bounds on its limbs."""

from .interval import Interval
from .limbs import LIMB_BITS, LIMB_COUNT, WRAP_FACTOR

#: Sufficient for any 0 <= g <= f <= 2^256 when delta starts at 1/2: Wuille's bound, as in libsecp256k1.
STEP_COUNT = 590
#: The number of the multiplier's limbs in each of the inverter's wide limbs.
LIMBS_PER_WIDE_LIMB = 3
WIDE_LIMB_BITS = LIMBS_PER_WIDE_LIMB * LIMB_BITS

# A wide limb starts below 2^51. A step halves the sum of two, and then adds at most 2^50 or subtracts 9.
_MAX_MAGNITUDE = (1 << WIDE_LIMB_BITS) + (STEP_COUNT + 2) * (1 << WIDE_LIMB_BITS - 1) + WRAP_FACTOR
WIDE_LIMB_BOUND = Interval(-_MAX_MAGNITUDE, _MAX_MAGNITUDE)


def split_wide_limbs(wide_limbs: list) -> list:
    """Return the multiplier's limbs for `wide_limbs`, which are Amaranth values or intervals."""
    limbs = []
    for wide_limb in wide_limbs:
        *low_limbs, top_limb = (wide_limb.shift_right(low) for low in range(0, WIDE_LIMB_BITS, LIMB_BITS))
        limbs += [*(limb[:LIMB_BITS] for limb in low_limbs), top_limb]
    return limbs


INVERSE_BOUNDS = split_wide_limbs([WIDE_LIMB_BOUND] * (LIMB_COUNT // LIMBS_PER_WIDE_LIMB))
