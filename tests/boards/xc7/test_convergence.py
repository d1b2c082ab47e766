import pytest

from eccsoc.boards.xc7.convergence import ConvergenceMonitor


def find_stall(overused_counts, iteration_s):
    """Return the first iteration at which the monitor reports a stall, or `None`."""
    monitor = ConvergenceMonitor()
    for iteration, count in enumerate(overused_counts, 1):
        line = f"Info:     iter={iteration} wires=9860 overused={count} overuse={count + 3} archfail=NA"
        assert not monitor.detect_stall("Info: Running router2...", iteration * iteration_s)
        if monitor.detect_stall(line, iteration * iteration_s):
            return iteration
    return None


@pytest.mark.parametrize(
    ("overused_counts", "iteration_s", "expected"),
    [
        pytest.param([round(50_000 * 0.9**index) for index in range(90)], 120, None, id="slow_convergence"),
        pytest.param([9000, 400, 30, *[2, 1] * 200, 0], 0.1, None, id="fast_tail"),
        pytest.param([9000, 3000, *[2800, 2900] * 50], 60, 10, id="plateau"),
        pytest.param([9000, *[1] * 1000], 1, 242, id="permanent_conflict"),
    ],
)
def test_detect_stall(overused_counts, iteration_s, expected):
    assert find_stall(overused_counts, iteration_s) == expected
