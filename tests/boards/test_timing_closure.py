from pathlib import Path

import pytest

from eccsoc.boards.implementation import RoutingAttempt
from eccsoc.boards.timing_closure import check_timing, iterate_attempts, list_required_clocks, select_attempts
from eccsoc.boards.xc7.engines import RoutingStalled
from eccsoc.soc.support.errors import BuildError

STALL = None


def close_timing(outcomes, is_clock_required):
    """Each outcome, from seed 1, is `STALL` or the accelerator's MHz, the CPU's MHz and the hold slack."""

    def route(seed):
        if outcomes[seed - 1] is STALL:
            raise RoutingStalled("2,812 wires were overused after 40 iterations")
        core_mhz, cpu_mhz, hold_slack_ns = outcomes[seed - 1]
        fmax_mhz = {"core_clk": core_mhz, "sys_clk": cpu_mhz}
        paths = dict.fromkeys(fmax_mhz, "from a to b")
        return RoutingAttempt(
            Path(), seed, fmax_mhz, {"core_clk": hold_slack_ns, "sys_clk": 0.1}, paths, 0, 0, []
        )

    required_mhz = list_required_clocks({"core_clk": 100, "sys_clk": 80}, is_clock_required)
    attempts = select_attempts(iterate_attempts(route, first_seed=1), required_mhz)
    check_timing(attempts, required_mhz, Path("timing.txt"))
    return attempts[0].seed


@pytest.mark.parametrize(
    ("outcomes", "is_clock_required", "expected_seed"),
    [
        pytest.param([(50, 80, 0)], False, 1, id="free_clock_below_target"),
        pytest.param([(99, 90, 0), (100, 80, 0)], True, 2, id="required_clock_missed"),
        pytest.param([(120, 79.9, 0), (90, 80, 0)], False, 2, id="cpu_clock_missed"),
        pytest.param([(120, 90, -0.01), (90, 80, 0)], False, 2, id="hold_violated"),
        pytest.param([STALL, STALL, (90, 80, 0)], False, 3, id="route_stalled"),
    ],
)
def test_seed_selection(outcomes, is_clock_required, expected_seed):
    assert close_timing(outcomes, is_clock_required) == expected_seed


@pytest.mark.parametrize(
    ("outcomes", "is_clock_required", "message"),
    [
        (
            [(70.2, 90, 0)],
            True,
            r"\(seed 1\): the accelerator reaches 70.2 MHz and needs 100.*clock_mhz = 70,",
        ),
        (
            [(99, 70, 0), (96, 90, 0), *[(90, 90, 0)] * 6],
            True,
            r"best of 8 seeds.* 96.0 MHz.*clock_mhz = 95.833,",
        ),
        ([(120, 79, 0)] * 8, False, r"the CPU reaches 79.0 MHz and needs 80.*larger board"),
        ([(120, 90, -0.05)] * 8, False, r"accelerator has a hold slack of -0.050 ns"),
        ([STALL] * 8, False, r"too congested to route with seeds 1 to 8.*2,812 wires.*--seed 9"),
    ],
    ids=["far_below_requirement", "near_requirement", "cpu_clock", "hold", "congestion"],
)
def test_failure_message(outcomes, is_clock_required, message):
    with pytest.raises(BuildError, match=message):
        close_timing(outcomes, is_clock_required)
