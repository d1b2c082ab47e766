"""A stored design file depends on `Design`'s defaults and on its preset, so neither may change.

To retune a released preset, use a new name, or increment the format's version and keep reading the old one as
before. Running this file records the current values, for new keys and presets.
"""

import json
from dataclasses import MISSING, fields
from pathlib import Path

from eccsoc.design_file.table import VERSION, to_design_table
from eccsoc.gateware.design import Design
from eccsoc.gateware.presets import PRESETS

RECORD = Path(__file__).with_name(f"design_meanings_{VERSION}.json")


def collect_values():
    """Return the default values, and the values of each preset that differ from them."""
    default = to_design_table(Design(name="", curve=PRESETS["x25519"].curve))
    keys = [field.name for field in fields(Design) if field.default is not MISSING]
    values = {"defaults": {key: default[key] for key in keys}}
    for name, design in PRESETS.items():
        table = to_design_table(design)
        changed_keys = [
            key for key in keys if table[key] != default[key] and key not in ("description", "clock_mhz")
        ]
        values[name] = {key: table[key] for key in ["curve", *changed_keys]}
    return values


def test_defaults_and_presets_match_record():
    recorded, current = json.loads(RECORD.read_text()), collect_values()
    assert recorded.pop("defaults").items() <= current["defaults"].items()
    assert {name: current.get(name) for name in recorded} == recorded


if __name__ == "__main__":
    lines = (f"  {json.dumps(name)}: {json.dumps(values)}" for name, values in collect_values().items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
