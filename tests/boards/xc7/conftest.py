import pytest

from .miniature import MiniatureDesign


@pytest.fixture(params=[False, True], ids=["nextpnr-xilinx", "nextpnr-himbaechel"])
def create_design(request, tmp_path):
    return lambda **options: MiniatureDesign(tmp_path, request.param, **options)


@pytest.fixture
def and_not_design(create_design):
    """Register C takes `a & ~b`. Both inputs take slow LUT pins, and `a` takes a detour."""
    design = create_design()
    design.add_register("A", None, "a")
    design.add_register("B", None, "b")
    design.add_lut("C", {"A1": "a", "A2": "b"}, "result", init=0x2222_2222_2222_2222)
    design.add_register("C", "result", "c")
    design.add_route("a", "AQ", [0, 1, 2], "C1")
    design.add_route("b", "BQ", [3], "C2")
    return design


@pytest.fixture
def fast_path_design(create_design):
    """Register A drives register B through one track, which is too fast for B's hold time."""
    design = create_design(hold_ns=0.7)
    design.add_register("A", None, "a")
    design.add_register("B", "a", "b")
    design.add_route("a", "AQ", [0], "BX")
    return design
