import pytest

from eccsoc.analysis.merit import compute_merits
from eccsoc.analysis.published import OTHERS, PAPERS
from eccsoc.gateware.presets import PRESETS


@pytest.mark.parametrize("paper", PAPERS, ids=lambda paper: paper.preset)
def test_paper_figures_are_consistent(paper):
    assert PRESETS[paper.preset].curve.name == paper.curve
    assert paper.cycles / paper.mhz == pytest.approx(paper.microseconds, rel=0.02)
    if paper.merit_value:
        computed_merit = compute_merits(paper.microseconds, vars(paper))[paper.merit.key]
        assert computed_merit == pytest.approx(paper.merit_value, rel=0.002)


def test_published_design_has_source_and_known_curve():
    for design in (*PAPERS, *OTHERS):
        assert design.source and design.basis.startswith("published")
        assert design.curve in {paper.curve for paper in PAPERS}


def test_merit_counts_dsps_and_requires_all_inputs():
    assert compute_merits(1000, {"slices": 381, "dsps": 1})["kslices_ms"] == 1
    assert compute_merits(1000, {"slices": 381})["kslices_ms"] is None
    assert set(compute_merits(None, {"slices": 1, "dsps": 1, "luts": 1}).values()) == {None}
