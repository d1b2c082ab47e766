"""Imports run in one direction, between layers and between modules."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["gateware", "soc", "boards"]
GENERATOR_LAYERS = ["curves", "commands", "compiler", "backends", "core"]


def get_module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(["eccsoc", *parts]).replace("eccsoc.host", "eccsoc").removesuffix(".__init__")


def list_imports(path, *, include_type_checking=True):
    """Yield the absolute name of everything that the module at `path` imports, also inside functions."""
    package = get_module_name(path.with_name("__init__.py"))
    tree = ast.parse(path.read_text())
    if not include_type_checking:
        tree.body = [
            node
            for node in tree.body
            if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING")
        ]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_modules_have_no_import_cycle():
    paths = {
        get_module_name(path): path for layer in (*LAYERS, "host") for path in (ROOT / layer).rglob("*.py")
    }
    graph = {
        module: {
            name if name in paths else name.rpartition(".")[0]
            for name in list_imports(path, include_type_checking=False)
        }
        for module, path in paths.items()
    }
    assert "eccsoc.cli.group" in graph["eccsoc.cli"]
    # This raises `CycleError`, which lists the modules of a cycle.
    TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_imports_only_lower_layers(layer):
    allowed = {*LAYERS[: LAYERS.index(layer) + 1], *(["firmware"] if layer != "gateware" else [])}
    internal_imports = [
        (path.name, name)
        for path in (ROOT / layer).rglob("*.py")
        for name in list_imports(path)
        if name.startswith("eccsoc.")
    ]
    assert internal_imports
    assert [(file, name) for file, name in internal_imports if name.split(".")[1] not in allowed] == []


@pytest.mark.parametrize(
    "directory, forbidden",
    [
        ("gateware", {"litex", "migen"}),
        ("gateware/curves", {"amaranth"}),
        ("gateware/compiler", {"amaranth"}),
    ],
)
def test_gateware_avoids_forbidden_libraries(directory, forbidden):
    imported_libraries = {
        name.partition(".")[0] for path in (ROOT / directory).rglob("*.py") for name in list_imports(path)
    }
    assert not imported_libraries & forbidden


def test_python_api_does_not_import_cli():
    library_paths = [
        path for path in (ROOT / "host").rglob("*.py") if not path.is_relative_to(ROOT / "host/cli")
    ]
    assert not [
        name
        for path in library_paths
        for name in list_imports(path)
        if name.startswith(("eccsoc.cli", "click"))
    ]


@pytest.mark.parametrize("depth", range(len(GENERATOR_LAYERS)), ids=GENERATOR_LAYERS)
def test_gateware_directory_imports_only_lower_layers(depth):
    higher_packages = tuple(
        f"eccsoc.gateware.{name}." for name in (*GENERATOR_LAYERS[depth + 1 :], "accelerator", "secure_flash")
    )
    paths = (ROOT / "gateware" / GENERATOR_LAYERS[depth]).rglob("*.py")
    assert not [
        (path.name, name) for path in paths for name in list_imports(path) if name.startswith(higher_packages)
    ]
