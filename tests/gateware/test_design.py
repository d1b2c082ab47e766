import re
from dataclasses import fields, replace

import pytest

from eccsoc.gateware.backends.registry import MULTIPLIERS
from eccsoc.gateware.curves.montgomery import X25519
from eccsoc.gateware.design import Design
from eccsoc.gateware.errors import DesignError
from eccsoc.gateware.presets import get_preset


@pytest.mark.parametrize(("key", "value"), [("passes", 4), ("key_slots", 3), ("clock_mhz", -5)])
def test_design_invalid_value(key, value):
    with pytest.raises(DesignError, match=f"{key} .* not {value}"):
        Design(name="invalid", curve=X25519, **{key: value})


@pytest.mark.parametrize(("multiplier", "digit"), [("dsp-rows", None), ("dsp-rows", 26), ("lut-rows", 25)])
def test_design_invalid_row_digit(multiplier, digit):
    with pytest.raises(DesignError, match=f"digit must be .* {multiplier} multiplier, not {digit}"):
        Design(name="invalid", curve=X25519, multiplier=multiplier, digit=digit)


@pytest.mark.parametrize(
    ("name", "key", "value", "default"),
    [
        ("b163", "passes", 5, "3"),
        ("b163", "divsteps", True, "False"),
        ("x25519-small", "passes", 1, "3"),
        ("x25519", "digit", 24, "None"),
        ("x25519", "cuts", ("operands",), "empty"),
        ("x25519", "write_adder", True, "False"),
        ("nguyen2023", "window", 3, "0"),
    ],
)
def test_design_key_ignored_by_backend(name, key, value, default):
    design = get_preset(name)
    message = f"{key} must be {default} with the {design.multiplier} multiplier, not {value}"
    with pytest.raises(DesignError, match=re.escape(message)):
        replace(design, **{key: value})


def test_design_keys_match_backend_keys():
    backend_keys = {key for parameters in MULTIPLIERS.values() for key in parameters.list_keys()}
    system_keys = {"name", "description", "partition", "key_slots", "clock_mhz"}
    assert backend_keys ^ system_keys == {field.name for field in fields(Design)}


def test_get_preset_ignores_case():
    assert get_preset(" X25519 ").name == "x25519"


def test_get_preset_suggests_nearest_name():
    with pytest.raises(DesignError, match=r"'x2551'; try x25519"):
        get_preset("x2551")
