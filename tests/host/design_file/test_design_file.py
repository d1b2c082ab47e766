import json
import re
import tomllib
from dataclasses import fields, replace
from pathlib import Path

import pytest

from eccsoc import DesignError, Lab, load_design
from eccsoc.analysis.sweep.grid import create_grid
from eccsoc.design_file.writer import format_design_file, get_key_help
from eccsoc.gateware.design import Design
from eccsoc.gateware.presets import PRESETS, get_preset


@pytest.fixture
def load(tmp_path):
    def load(text, name="mine.toml"):
        (path := tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_design(str(path))

    return load


@pytest.mark.parametrize("design", PRESETS.values(), ids=PRESETS)
def test_formatted_preset_round_trips_with_every_key(design, load):
    text = format_design_file(design)
    assert load(text) == design
    assert set(tomllib.loads(text)) == {"version", *(field.name for field in fields(Design))}


def test_format_design_file_comments_keys():
    text = format_design_file(get_preset("b233"))
    assert text.startswith("# ") and max(map(len, text.splitlines())) <= 110
    assert re.search(r"\n\n(# .*\n)+key_slots = 4\n", text)


def test_every_key_has_help():
    assert {field.name for field in fields(Design)} - set(get_key_help()) == {"description"}


def test_file_extends_preset_and_is_named_by_stem(load):
    assert load('version = 1\npreset = "b233"\ndigit = "none"\npowers = [1]') == replace(
        get_preset("b233"), name="mine", description="Starts from b233", digit=None, powers=(1,)
    )


def test_edited_preset_is_renamed(load):
    assert load(format_design_file(replace(get_preset("b233"), key_slots=8))).name == "b233-edited"
    assert load('preset = "b233"\nkey_slots = 8', "b233.toml").name == "b233-edited"


@pytest.mark.parametrize("curve", ["K-233", "k233", "SECT233K1", " k_233 "])
def test_names_are_normalized(curve, load):
    design = load(f'Curve = "{curve}"\nMULTIPLIER = "Balanced"\nkaratsuba-depth = 1\ncuts = ["Level1"]')
    assert design == load('curve = "K-233"\nmultiplier = "balanced"\nkaratsuba_depth = 1\ncuts = ["level1"]')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r", "\n\n"])
def test_any_encoding_and_line_ending_loads(encoding, newline, load):
    assert load(format_design_file(get_preset("b163")).replace("\n", newline).encode(encoding)) == get_preset(
        "b163"
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("digits = 8", r"no key 'digits' \(set to 8\); the nearest is 'digit'"),
        ('digit = "8"', 'digit must be an integer or "none", not "8"; the nearest is 8'),
        ("digit = 8.2", "not 8.2; the nearest is 8"),
        ("digit = true", "digit must be an integer .* not true"),
        ("digit = 300", "digit must be from 1 to 233 on B-233, not 300; the nearest is 233"),
        ('bus_adders = "no"', 'bus_adders must be true or false, not "no"; the nearest is false'),
        ("divsteps = true", "divsteps must be false .* not true"),
        ("powers = 2", r"powers must be a list, not 2; the nearest is \[2\]"),
        ('powers = ["1"]', 'each of powers must be an integer, not "1"; the nearest is 1'),
        ('cuts = ["block"]', "cuts must each be .* not 'block'; the nearest is 'blocks'"),
        ('storage = "lutram"', "storage must be .* not 'lutram'; the nearest is 'lut-ram'"),
        ('curve = "sect233r2"', 'no curve named "sect233r2"; the nearest is "sect233r1"'),
        ("clock_mhz = nan", "clock_mhz must be from 1 to 1000 MHz, not nan"),
        ("clock_mhz = 1e9", "the nearest is 1000"),
        ("clock_mhz = 2027-01-01", 'clock_mhz must be a number, not "2027-01-01"'),
        ('name = "a\\u001b[2J"', r'name must be .* not "a\\u001b\[2J"; the nearest is "a_\[2J"'),
        ("version = 2\nwarp = 9", "version must be 1 for this release, not 2; upgrade"),
        ("[design]\ndigit = 8", "no table named 'design'"),
        ("digit = 8\nDigit = 9", "'Digit' is set twice"),
        ("storage = lut-ram", "not TOML.* line 2.*storage = lut-ram"),
        ("cuts = " + "[" * 5000, "nest too deeply: the limit is 16"),
        ("cuts = " + "{a=" * 17, "nest too deeply"),
        ("a" + ".a" * 20_000 + " = 1", "nest too deeply"),
        ("[" + "'#' . " * 17 + "a]", "nest too deeply"),
        ('a = ["""\n"]"#""", ' + '["]", ' * 17, "nest too deeply"),
        ("".join(f"a{index} = 1\n" for index in range(5000)), "the limit is 16,384"),
        ("digit = None", 'not TOML.*write "none", with the quotes'),
        ("clock_mhz = inf", "from 1 to 1000 MHz, not inf"),
        ("#" * (1 << 20), "larger than 1 MiB"),
    ],
    ids=lambda text: text[:24],
)
def test_error_names_key_value_and_suggestion(line, message, load):
    with pytest.raises(DesignError, match=f"mine.toml: .*({message})"):
        load(f'preset = "b233"\n{line}\n')


def test_empty_or_missing_file_is_rejected(load, tmp_path):
    with pytest.raises(DesignError, match="needs a curve or a preset"):
        load("")
    with pytest.raises(DesignError, match=r"absent\.toml: No such file"):
        load_design(tmp_path / "absent.toml")


def test_description_is_one_printable_line(load):
    design = load('curve = "x25519"\ndescription = "größe 🙂\\n\\"x\\" \\\\ \\u001b"')
    assert design.description == 'größe 🙂 "x" \\'
    assert load(format_design_file(design)) == design


def test_commands_show_file_and_report_error(eccsoc, tmp_path):
    (path := tmp_path / "mine.toml").write_text(eccsoc("designs", "--show", "K163").stdout)
    assert json.loads(eccsoc("designs", "--show", path, "--json").stdout)["curve"] == "K-163"
    path.write_text('preset = "x2551"')
    assert 'the nearest is "x25519"' in eccsoc("bench", path, status=1).stderr


def test_simulator_accepts_design_file(tmp_path):
    (path := tmp_path / "mine.toml").write_text(format_design_file(get_preset("x25519")))
    with Lab.simulated(path) as lab:
        assert lab.info.design == "x25519"


def test_documented_file_and_sweeps_are_valid(load):
    page = (Path(__file__).parents[3] / "docs" / "designs.md").read_text()
    assert load(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1]).digit == 59
    sweeps = re.findall(r"^eccsoc sweep (\S+)((?: \S+=\S+)+)", page, re.MULTILINE)
    points = [point for name, ranges in sweeps for point in create_grid(get_preset(name), ranges.split())]
    assert {type(point.design) for point in points} == {Design}


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_limits_ignore_strings_and_comments(quote, load):
    text = "[{." * 10_000
    assert load(f'preset = "b233" # {text}\ndescription = {quote}{text}{quote}').description == text


@pytest.mark.parametrize("start", ['preset = "b233"', 'preset = "x25519-small"', 'preset = "nguyen2023"'])
def test_version_1_accepts_unused_passes(start, load):
    assert load(f"{start}\npasses = 5") == load(start)
    with pytest.raises(DesignError, match=r"passes must be 3 with .* not 4"):
        load(f"{start}\npasses = 4")


def test_error_spells_none_as_toml(load):
    with pytest.raises(DesignError, match='digit must be "none" with the dsp multiplier'):
        load('preset = "x25519"\ndigit = 17')
    assert load('preset = "x25519"\ndigit = "none"').digit is None
