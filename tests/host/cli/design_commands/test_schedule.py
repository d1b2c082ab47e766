"""`eccsoc schedule`."""

import json


def test_schedule_prints_and_plots_step(eccsoc, tmp_path):
    text = eccsoc("schedule", "rashid2022", "--out", tmp_path / "step.svg").stdout
    step = json.loads(eccsoc("schedule", "rashid2022", "--json").stdout)
    assert text.count("ready at") == len(step["operations"]) == 13
    assert f"Lower bound: {step['lower_bound']} cycles" in text
    assert step["operations"][0]["text"] in (tmp_path / "step.svg").read_text()


def test_schedule_reports_minimum_register_count(eccsoc, tmp_path):
    (path := tmp_path / "tight.toml").write_text('preset = "rashid2022"\nregisters = 3')
    assert "at least 7 for this design, not 3" in eccsoc("schedule", path, status=1).stderr
