"""Keys affect the bus only through the declassified results, and leave no residue in any register."""

from functools import cache, partial

import pytest

from eccsoc.gateware.compiler import microcode
from eccsoc.gateware.presets import get_preset

from .peripherals import (
    create_peripheral_netlist,
    find_core_residue,
    find_leak,
    find_peripheral_residue,
    find_random_buffer_residue,
    find_result_residue,
    find_slot_residue,
    list_rams,
)

# Rows, Montgomery's method on a block RAM, fused buses with a table, and flip-flops.
SLOW_PRESETS = "x25519-small", "nguyen2023", "b233", "b163-fast"


@cache
def get_netlist(name):
    return create_peripheral_netlist(get_preset(name))


@pytest.mark.parametrize(
    "find_violation",
    [find_leak, find_core_residue, find_result_residue, find_peripheral_residue, find_random_buffer_residue],
)
@pytest.mark.parametrize(
    "name", ["x25519", *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW_PRESETS)]
)
def test_peripheral_does_not_leak_or_retain_secrets(name, find_violation):
    assert find_violation(get_netlist(name)) is None


@pytest.mark.slow
@pytest.mark.parametrize("name", ["x25519", "b233"])
def test_invalid_slot_has_no_residue(name):
    (ram,) = list_rams(get_netlist(name), "keys")
    for word in range(ram.get_parameter("SIZE")):
        assert find_slot_residue(get_netlist(name), word) is None


@pytest.mark.slow
def test_proof_detects_incomplete_wipe(monkeypatch):
    wipe = microcode._emit_wipe
    monkeypatch.setattr(microcode, "_emit_wipe", lambda registers, target: wipe(registers, target)[1:])
    assert find_core_residue(create_peripheral_netlist(get_preset("x25519"))).endswith("registers word 0")


def test_proof_reaches_successful_result():
    """This shows that the proof's runs include complete commands."""
    assert find_leak(get_netlist("x25519"), results=["core.parity"]) == "wb_dat_r"


@pytest.mark.parametrize(
    "wire, source, find_violation, expected_name",
    [
        pytest.param("controller.has_result", "1", find_leak, "wb_dat_r", id="unguarded result"),
        pytest.param(
            "keys.scrubbing", "core.scalar.swap", find_leak, "controller", id="scalar-dependent wait"
        ),
        pytest.param("core.scalar.running", "1", find_core_residue, "scalar", id="scalar not wiped"),
        pytest.param("core.clear", "0", find_result_residue, "core", id="result not wiped"),
        pytest.param(
            "entropy_sample", "core.key_word", find_peripheral_residue, "dff", id="key in entropy samples"
        ),
        pytest.param(
            "controller.random_buffer.wipe",
            "0",
            find_random_buffer_residue,
            "random_buffer",
            id="mask not wiped",
        ),
        pytest.param("keys.scrub", "0", partial(find_slot_residue, word=9), "keys", id="no scrub"),
    ],
)
def test_proof_detects_broken_peripheral(wire, source, find_violation, expected_name):
    intact_netlist = get_netlist("x25519")
    assert expected_name in find_violation(
        intact_netlist.rewire(wire, [source] if source in ("0", "1") else intact_netlist.wires[source][:1])
    )
