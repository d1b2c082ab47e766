"""`eccsoc compare`. The FPGA tools and the large presets are too slow, so they are mocked."""

import csv
import json
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

from eccsoc.analysis.compare import papers, partitions
from eccsoc.boards import measure
from eccsoc.boards.catalog import Area
from eccsoc.boards.xc7 import toolchain
from eccsoc.cli import main
from eccsoc.gateware.presets import PRESETS
from eccsoc.soc.support.errors import BuildError

NAME, DESCRIPTION = "=<b>a|*b*</b>", "<script>alert(1)</script> $x^$ [bold]"


class HtmlPage(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def run_compare(*arguments, status=0):
    result = CliRunner().invoke(main, ["compare", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


@pytest.fixture
def mock_fpga_tools(monkeypatch):
    def mock_route(design):
        if design.name == "li2019-163":
            raise BuildError("it fits no Arty")
        return measure.RoutingMetrics(None, slice_count=2000, fmax_mhz=100.0)

    monkeypatch.setattr(toolchain, "require_toolchain", lambda: None)
    monkeypatch.setattr(
        measure, "measure_accelerator_area", lambda design: Area(luts=5000, ffs=1, dsps=1, brams=0.5)
    )
    monkeypatch.setattr(measure, "measure_routing", mock_route)


@pytest.fixture
def mock_cycle_counts(monkeypatch):
    """Make each preset take 1,000 cycles, so that the one with the highest clock is the fastest."""
    counts = {"ecdh_cycles": 1000, "ladder_cycles": 900}
    monkeypatch.setattr(
        papers,
        "_measure_cycles",
        lambda design: {"design": design.name, "curve": design.curve.name, **counts},
    )


@pytest.mark.slow
def test_partition_has_bench_fields_and_merits(eccsoc, mock_fpga_tools):
    (figures,) = json.loads(run_compare("--partition", "Dedicated", "--pnr", "--json").stdout)
    (bench,) = json.loads(eccsoc("bench", "--json").stdout)
    for key in "cpu_ecdh_cycles", "handshake_cycles":
        assert figures[key] == pytest.approx(bench.pop(key), rel=0.03)
    assert bench.items() <= figures.items() and figures["speedup"] is None
    assert figures["ecdh_us"] == figures["ecdh_cycles"] / 100
    assert figures["cpu_ecdh_us"] == figures["cpu_ecdh_cycles"] / 80
    assert figures["multiplications_s_slice"] == pytest.approx(1e6 / figures["cpu_ecdh_us"] / 2000)
    # The sampled busy time of the accelerator agrees with its cycle counter.
    busy_percent = 100 * (3 * bench["ecdh_cycles"] + bench["keygen_cycles"]) / figures["handshake_cycles"]
    assert figures["handshake_accelerator_percent"] == pytest.approx(busy_percent, rel=0.1)
    assert min(figures[f"handshake_{key}_percent"] for key in ("curve", "symmetric", "protocol")) > 5


@pytest.mark.slow
def test_report_files_escape_user_text(mock_fpga_tools, tmp_path, monkeypatch):
    def measure_preset(design, *arguments, measure=partitions.measure_partitions, **options):
        """Measure the preset instead, whose hardware is identical and already cached."""
        results, timelines = measure(PRESETS["x25519"], *arguments, **options)
        return [figures | {"design": design.name} for figures in results], timelines

    monkeypatch.setattr(partitions, "measure_partitions", measure_preset)
    design, out = tmp_path / "mine.toml", tmp_path / "out"
    design.write_text(f"version = 1\npreset = 'x25519'\nname = '{NAME}'\ndescription = '{DESCRIPTION}'\n")
    output = run_compare("--design", design, "--partition", "dedicated", "--synth", "--out", out).stdout
    assert NAME in output and DESCRIPTION in output and "stand-in for energy" in output
    page = HtmlPage(out / "partitions.html")
    assert NAME in page.text and DESCRIPTION in page.text and "cycles by activity" in page.text
    assert page.tags.count("svg") == 4 and not {"script", "b", "link", "img"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)
    with (out / "partitions.csv").open(newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["design"], row["luts"]) == (f"'{NAME}", "5000")
    assert r"=\<b\>a\|\*b\*\</b\>" in (out / "partitions.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_more_hardware_reduces_cycles_transfers_and_toggles():
    results = json.loads(run_compare("--json").stdout)
    assert [figures["partition"] for figures in results] == ["software", "field", "point", "dedicated"]
    software, field, *point_level = results
    for key in "cpu_ecdh_cycles", "handshake_cycles", "bus_transfers", "toggles":
        assert software[key] > field[key] > max(figures[key] for figures in point_level)
    assert field["speedup"] == software["cpu_ecdh_cycles"] / field["cpu_ecdh_cycles"]
    assert software["handshake_curve_percent"] > 99


@pytest.mark.slow
def test_163_bit_curve_has_no_handshake(tmp_path):
    result = run_compare("--design", "b163", "--partition", "dedicated", "--json", "--out", tmp_path)
    (figures,) = json.loads(result.stdout)
    assert figures["toggles"] and figures["handshake_cycles"] is None
    assert "no handshake" in HtmlPage(tmp_path / "partitions.html").text


def test_papers_lists_paper_preset_and_fastest_preset(mock_cycle_counts):
    rows = json.loads(run_compare("--papers", "--json").stdout)
    assert len([row for row in rows if row["role"] == "paper"]) == 7
    for row in rows:
        assert (row["basis"] == "measured") == (row["design"] in PRESETS) == ("source" not in row)
    fastest = max(
        (PRESETS[name] for name in PRESETS if "x25519" in name), key=lambda design: design.clock_mhz
    )
    x25519_rows = [(row["role"], row["design"]) for row in rows if row["curve"] == "X25519"]
    assert x25519_rows[:3] == [("paper", "Nguyen 2023"), ("preset", "nguyen2023"), ("best", fastest.name)]


def test_preset_row_comes_from_simulator(monkeypatch):
    monkeypatch.setattr(papers, "PRESETS", dict.fromkeys(["nguyen2023", "x25519"], PRESETS["x25519"]))
    _, _, best, *_ = json.loads(run_compare("--papers", "--design", "x25519", "--json").stdout)
    assert 255 * 10 < best["ladder_cycles"] < best["ecdh_cycles"]
    assert best["microseconds"] == best["ecdh_cycles"] / PRESETS["x25519"].clock_mhz


def test_routing_failure_keeps_other_figures(mock_cycle_counts, mock_fpga_tools, tmp_path):
    output = run_compare("--papers", "--design", "b163", "--pnr", "--out", tmp_path).stdout
    assert "li2019-163 was not routed: it fits no Arty" in output and "Rashid 2022" not in output
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert "Li 2019, 163 published 547 28,911 - - 320.5 1.7 49.15" in lines
    assert "its preset, abukhadra-163 measured, clock routed 900 5,000 1 2,000 100 10 50" in lines
    assert any(line.startswith("its preset, li2019-163 measured, clock assumed 900 5,000") for line in lines)
    assert "Khan 2017, fast (published)" in HtmlPage(tmp_path / "papers.html").text


def test_report_overwrites_only_its_own_files(mock_cycle_counts, tmp_path, monkeypatch):
    (tmp_path / "notes.md").write_text("mine")
    for design in "b409", "b571":
        run_compare("--papers", "--design", design, "--out", tmp_path)
    assert "B-571" in (tmp_path / "papers.csv").read_text()
    (tmp_path / "papers.md").write_text("edited")
    # The command fails before it measures anything.
    monkeypatch.delattr(papers, "_measure_cycles")
    assert "papers.md" in run_compare("--papers", "--out", tmp_path, status=1).stderr
    assert [(tmp_path / name).read_text() for name in ("notes.md", "papers.md")] == ["mine", "edited"]


def test_invalid_arguments_are_rejected():
    assert "no paper uses K-283" in run_compare("--papers", "--design", "k283", status=1).stderr
    assert "cannot be combined with" in run_compare("--papers", "--partition", "field", status=2).stderr
