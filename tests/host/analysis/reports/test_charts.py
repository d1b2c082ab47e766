"""Chart files."""

import pytest

from eccsoc import Error
from eccsoc.analysis.reports import charts


def test_suffix_selects_image_format(tmp_path):
    charts.save_chart(charts.create_figure(1, 1), tmp_path / "a.PNG")
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(Error, match=r"\.svg or \.png"):
        charts.save_chart(charts.create_figure(), tmp_path / "a.txt")
