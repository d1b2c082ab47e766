"""Tries seeds until a routing meets its clocks, and chooses the accelerator's clock."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from ..soc.support.errors import BuildError
from .implementation import CORE_CLOCK, CPU_CLOCK, RoutingAttempt
from .pll import CLOCKS_MHZ, find_fastest_clock_mhz
from .xc7.engines import RoutingStalled

#: The maximum number of consecutive seeds that a build tries.
MAX_SEED_COUNT = 8
#: If a clock is below this fraction of its requirement, no other seed will meet it.
MIN_CLOCK_RATIO = 0.8
CLOCK_LABELS = {CORE_CLOCK: "accelerator", CPU_CLOCK: "CPU"}


def iterate_attempts(route: Callable[[int], RoutingAttempt], first_seed: int) -> Iterator[RoutingAttempt]:
    """Yield `route(seed)` for each of `MAX_SEED_COUNT` seeds that routes. Raise `BuildError` if none does."""
    stalls = []
    for seed in range(first_seed, first_seed + MAX_SEED_COUNT):
        try:
            yield route(seed)
        except RoutingStalled as stall:
            stalls.append(stall)
    if len(stalls) == MAX_SEED_COUNT:
        raise BuildError(
            f"the design is too congested to route with seeds {first_seed} to {seed}: with the last, "
            f"{stalls[-1]}. Try --seed {seed + 1}, a larger board or a smaller design"
        )


def list_required_clocks(target_mhz: Mapping[str, float], is_clock_required: bool) -> dict[str, float]:
    """Return the frequency that each clock must reach. A free accelerator clock need only be a PLL's."""
    return dict(target_mhz) if is_clock_required else {**target_mhz, CORE_CLOCK: CLOCKS_MHZ[0]}


def select_attempts(
    attempts: Iterator[RoutingAttempt], required_mhz: Mapping[str, float]
) -> list[RoutingAttempt]:
    """Consume `attempts` until one meets `required_mhz` or no seed can. Return them, best first."""
    consumed = []
    for attempt in attempts:
        consumed.append(attempt)
        if meets_timing(attempt, required_mhz):
            return consumed[::-1]
        if max(get_clock_ratio(other, required_mhz) for other in consumed) < MIN_CLOCK_RATIO:
            break
    return sorted(consumed, key=lambda attempt: -get_clock_ratio(attempt, required_mhz))


def get_clock_ratio(attempt: RoutingAttempt, required_mhz: Mapping[str, float]) -> float:
    """Return the lowest ratio of a clock's maximum frequency to its entry in `required_mhz`."""
    return min(attempt.fmax_mhz[clock] / mhz for clock, mhz in required_mhz.items())


def meets_timing(attempt: RoutingAttempt, required_mhz: Mapping[str, float]) -> bool:
    return get_clock_ratio(attempt, required_mhz) >= 1 and min(attempt.hold_slack_ns.values()) >= 0


def check_timing(
    attempts: list[RoutingAttempt], required_mhz: Mapping[str, float], timing_report: Path
) -> None:
    """Raise `BuildError`, which cites `timing_report`, unless the first of `attempts` meets timing."""
    best = attempts[0]
    if meets_timing(best, required_mhz):
        return
    violations = [
        f"the {CLOCK_LABELS[clock]} reaches {best.fmax_mhz[clock]:.1f} MHz and needs {mhz:.5g}, limited "
        f"by the path {best.critical_paths[clock]}"
        for clock, mhz in required_mhz.items()
        if best.fmax_mhz[clock] < mhz
    ]
    violations += [
        f"the {CLOCK_LABELS[clock]} has a hold slack of {slack_ns:.3f} ns"
        for clock, slack_ns in best.hold_slack_ns.items()
        if slack_ns < 0
    ]
    cpu_requirement = {CPU_CLOCK: required_mhz[CPU_CLOCK]}
    core_mhz = [
        attempt.fmax_mhz[CORE_CLOCK] for attempt in attempts if meets_timing(attempt, cpu_requirement)
    ]
    if core_mhz:
        remedy = f"Set clock_mhz = {find_fastest_clock_mhz(max(core_mhz)):.5g}, or remove the key"
    else:
        remedy = "Try another --seed, a smaller design or a larger board"
    seeds = f"the best of {len(attempts)} seeds" if len(attempts) > 1 else f"seed {best.seed}"
    raise BuildError(
        f"timing is not met ({seeds}): {'; '.join(violations)}. {remedy}. "
        f"The critical paths are in {timing_report}"
    )
