"""`eccsoc designs`."""

import json


def test_designs_lists_presets(eccsoc):
    presets = json.loads(eccsoc("designs", "--json").stdout)
    assert {"name": "x25519", "curve": "X25519"}.items() <= presets[0].items()
    assert presets[0]["description"] in eccsoc("designs").stdout
