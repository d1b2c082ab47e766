import runpy
from pathlib import Path
from xml.etree import ElementTree

import pytest

from eccsoc.analysis.reports.pareto_chart import Point

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "time_against_area.py"))
PAGE = """\
| Preset | LUTs |
|---|--:|
| `decoy` | 1 |

| Preset | Curve | LUTs | DSPs | ECDH, µs |
|---|---|--:|--:|--:|
| `x25519` | X25519 | 7,892 | 75 | 86.4 |
| `untimed` | B-571 | 288,091 | 0 | |
| `slow` | B-233 | 950 | 0 | 16,404 |"""


def test_rows_with_time_become_points():
    assert SCRIPT["parse_measured_points"](PAGE) == [
        Point("x25519", 7892, 86.4, series="X25519"),
        Point("slow", 950, 16404, series="B-233"),
    ]


@pytest.mark.parametrize("page", ["No table.", f"{PAGE}\n\n{PAGE}"])
def test_exactly_one_table_is_required(page):
    with pytest.raises(SystemExit, match="expected one table"):
        SCRIPT["parse_measured_points"](page)


def test_chart_has_measured_and_published_points(tmp_path):
    (tmp_path / "figures.md").write_text(PAGE, encoding="utf-8")
    SCRIPT["write_chart"](tmp_path / "figures.md", tmp_path / "chart.svg")
    texts = set(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())
    assert {"x25519", "slow", "Nguyen 2023", "Published"} <= texts
    assert "Koppermann 2017" not in texts
