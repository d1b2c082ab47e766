"""Each cache key covers the modules that its generator imports, and no unrelated package."""

import ast
from dataclasses import replace
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from eccsoc.gateware.presets import get_preset
from eccsoc.soc import cache_inputs
from eccsoc.soc.cache_inputs import (
    C_GENERATOR_FILES,
    GATEWARE_FILES,
    SIMULATED_SYSTEM_FILES,
    SYSTEM_FILES,
    get_gateware_inputs,
)
from eccsoc.soc.support.cache import compute_digest

SOC_DIRECTORY = Path(cache_inputs.__file__).parent
#: These select and store a build's output, but do not affect its contents.
CACHE_FILES = {*SOC_DIRECTORY.glob("support/*.py"), SOC_DIRECTORY / "cache_inputs.py"}


@cache
def list_imports(file):
    """Return the modules that `file` imports relatively, including inside functions."""
    paths = []
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = file.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            paths += [base, *(base / alias.name for alias in node.names)]
    return {path.with_suffix(".py") for path in paths if path.with_suffix(".py").is_file()}


def list_transitive_imports(file):
    visited, pending = set(), {file}
    while pending:
        visited.add(current := pending.pop())
        pending |= list_imports(current) - visited
    return visited


@pytest.mark.parametrize(
    "generator, key_files",
    [
        ("gateware/codegen/verilog.py", GATEWARE_FILES),
        ("gateware/secure_flash/controller.py", GATEWARE_FILES),
        ("soc/system.py", GATEWARE_FILES + C_GENERATOR_FILES + SYSTEM_FILES),
        (
            "soc/simulated_system.py",
            GATEWARE_FILES + C_GENERATOR_FILES + SYSTEM_FILES + SIMULATED_SYSTEM_FILES,
        ),
    ],
    ids=["accelerator", "secure_flash", "system", "simulated_system"],
)
def test_key_covers_imports(generator, key_files):
    imports = list_transitive_imports(SOC_DIRECTORY.parent / generator)
    assert len(imports) > 5
    assert imports - CACHE_FILES - set(key_files) == set()


def test_system_key_has_only_imported_modules():
    key_files = {file for file in SYSTEM_FILES + SIMULATED_SYSTEM_FILES if file.name != "__init__.py"}
    assert key_files <= list_transitive_imports(SOC_DIRECTORY / "simulated_system.py")


def test_gateware_key_includes_design():
    designs = get_preset("x25519"), replace(get_preset("x25519"), key_slots=8)
    assert len({compute_digest(*get_gateware_inputs(design)) for design in designs}) == 2


def test_soc_has_no_import_cycle():
    graph = {file: list_imports(file) for file in SOC_DIRECTORY.rglob("*.py")}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index(SOC_DIRECTORY / "system.py") < order.index(SOC_DIRECTORY / "sources.py")
