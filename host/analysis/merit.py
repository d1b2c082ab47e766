"""The papers' figures of merit, which combine the time of one point multiplication with the area."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

#: The slice equivalent of one DSP, from Nguyen et al.
DSP_SLICES = 619


@dataclass(frozen=True)
class Merit:
    key: str
    label: str
    #: The keys of the area figures that `formula` takes after the time in microseconds.
    area_keys: tuple[str, ...]
    formula: Callable[..., float]


#: A shared key is two point multiplications.
SHARED_KEYS = Merit(
    "shared_keys_s_slice",
    "Shared keys/s per slice",
    ("slices",),
    lambda time_us, slices: 1e6 / (2 * time_us) / slices,
)
MULTIPLICATIONS = Merit(
    "multiplications_s_slice",
    "Multiplications/s per slice",
    ("slices",),
    lambda time_us, slices: 1e6 / time_us / slices,
)
SLICE_TIME = Merit(
    "kslices_ms",
    "1,000 slices x ms",
    ("slices", "dsps"),
    lambda time_us, slices, dsps: (slices + DSP_SLICES * dsps) * time_us / 1e6,
)
LUT_TIME = Merit("luts_ms", "LUTs x ms", ("luts",), lambda time_us, luts: luts * time_us / 1e3)
MERITS = (SHARED_KEYS, MULTIPLICATIONS, SLICE_TIME, LUT_TIME)

NOTE = (
    "More per slice is better, and a shared key is two multiplications (Rashid et al.). "
    f"Less area x time is better, with a DSP as {DSP_SLICES} slices (Nguyen et al.) "
    "and as no LUTs (Li et al.)."
)


def compute_merits(microseconds: float | None, figures: Mapping[str, Any]) -> dict[str, float | None]:
    """Return each figure of merit by its key. One with a missing input or a zero area is None."""

    def compute_merit(merit: Merit) -> float | None:
        arguments = [microseconds, *(figures.get(area_key) for area_key in merit.area_keys)]
        return None if None in arguments or arguments[1] == 0 else merit.formula(*arguments)

    return {merit.key: compute_merit(merit) for merit in MERITS}
