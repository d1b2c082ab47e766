import json

import pytest

from eccsoc.boards.xc7.device import read_device


def create_pip(source, destination, is_directional=True):
    return {
        "src_wire": source,
        "dst_wire": destination,
        "is_directional": str(int(is_directional)),
        "is_pseudo": "0",
        "is_pass_transistor": 0,
        "src_to_dst": {"delay": ["0.1", "0.2", "0.3", "0.4"], "in_cap": "5", "res": "6"},
        "dst_to_src": {"delay": None, "in_cap": None, "res": "7"},
    }


@pytest.fixture
def device(tmp_path):
    """Three tiles in a row. EAST of each joins WEST of the next, and LONG runs through all of them."""
    sites = [
        {"prefix": "SLICE", "x_coord": x, "y_coord": 0, "type": "SLICEL", "site_pins": {"A": pin, "B": None}}
        for x, pin in [(1, {"wire": "EAST", "res": "9"}), (0, {"wire": "WEST", "cap": "8"})]
    ]
    tile_type = {
        "tile_type": "T",
        "wires": {"WEST": None, "EAST": None, "LONG": {"res": "2", "cap": "3"}},
        "pips": {"a": create_pip("WEST", "EAST"), "b": create_pip("EAST", "LONG", is_directional=False)},
        "sites": sites,
    }
    grid = {
        f"T_X{x}Y0": {
            "type": "T",
            "grid_x": x,
            "grid_y": 0,
            "sites": {f"SLICE_X{9 + 2 * x + offset}Y0": "SLICEL" for offset in (1, 0)},
        }
        for x in (2, 0, 1)
    }
    pairs = [["EAST", "WEST"], ["LONG", "LONG"]]
    rules = [{"grid_deltas": [1, 0], "tile_types": ["T", "T"], "wire_pairs": pairs}]
    (tmp_path / "die").mkdir()
    for name, data in {"tile_type_T": tile_type, "die/tilegrid": grid, "die/tileconn": rules}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(data))
    return read_device(tmp_path, "die")


def test_nodes_join_connected_wires_only(device):
    tiles = [device.tiles_by_name[f"T_X{x}Y0"] for x in range(3)]
    assert len({device.get_node(tile, "LONG") for tile in tiles}) == 1
    assert device.get_node(tiles[0], "EAST") == device.get_node(tiles[1], "WEST")
    assert len(set(device.wire_nodes.tolist())) == 5


def test_node_resistance_sums_wires(device):
    node = device.get_node(device.tiles[0], "LONG")
    assert device.sum_by_node("wire_resistance")[node] == 6
    assert device.format_wire(node) == "T_X2Y0/LONG"


def test_bidirectional_pip_has_row_per_direction(device):
    tile_type = device.tile_types["T"]
    forward, backward = tile_type.pip_indices[1, 2], tile_type.pip_indices[2, 1]
    assert tile_type.pips.delay_ns[forward].tolist() == [0.1, 0.2, 0.3, 0.4]
    assert tile_type.pips.resistance[[forward, backward]].tolist() == [6, 7]
    assert (1, 0) not in tile_type.pip_indices


def test_sites_match_in_numeric_order(device):
    tile = device.tiles_by_site["SLICE_X9Y0"]
    assert device.get_pin_node("SLICE_X9Y0", "A") == device.get_node(tile, "WEST")
    assert device.get_pin_node("SLICE_X10Y0", "A") == device.get_node(tile, "EAST")
    assert tile.sites["SLICE_X10Y0"].pins["A"].is_output
