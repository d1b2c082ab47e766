"""The Pareto front, and the labels of its chart."""

from itertools import combinations
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from eccsoc.analysis.reports import charts, pareto_chart
from eccsoc.analysis.reports.pareto_chart import Point


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5))))
def test_pareto_front_is_non_dominated_points(pairs):
    def is_dominated(pair):
        return any(other != pair and other[0] <= pair[0] and other[1] <= pair[1] for other in pairs)

    front = pareto_chart.find_pareto_front(Point("", *pair) for pair in pairs)
    assert [(point.area, point.microseconds) for point in front] == sorted(
        pair for pair in pairs if not is_dominated(pair)
    )


def test_labels_are_literal_and_disjoint():
    labels = ["$\\bad{$", "<script>&", "_third"]
    points = [Point(label, 1000 + index, 50) for index, label in enumerate(labels)] + [
        Point("far", 9e4, 2, True)
    ]
    chart = pareto_chart.plot_time_against_area(points, title="$x^$")
    assert {*labels, "$x^$", "Published"} <= set(ElementTree.fromstring(charts.render_svg(chart)).itertext())
    boxes = [text.get_window_extent() for text in chart.axes[0].texts if text.get_text()]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_labelled_chart_is_reproducible():
    points = [Point(f"point {index}", 1000 + index // 2, 50) for index in range(6)] + [Point("far", 9e4, 2)]
    first, second = (
        charts.render_svg(pareto_chart.plot_time_against_area(points, title="")) for _ in range(2)
    )
    assert first == second


def test_label_avoids_unlabelled_markers():
    unlabelled_points = [Point("", 100 + x, 100 + y) for x in range(1, 31) for y in range(1, 31)]
    (axes,) = pareto_chart.plot_time_against_area(
        [Point("best", 100, 100), *unlabelled_points], title=""
    ).axes
    (box,) = (text.get_window_extent() for text in axes.texts if text.get_text())
    assert not box.count_contains(
        axes.transData.transform([(point.area, point.microseconds) for point in unlabelled_points])
    )
