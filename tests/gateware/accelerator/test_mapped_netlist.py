"""The accelerator as Yosys maps it to Xilinx primitives, to detect a wrongly inferred DSP or RAM."""

import re
from pathlib import Path

import pyosys
import pytest

from eccsoc.boards.area import synthesise_accelerator
from eccsoc.gateware.commands.operations import Operation
from eccsoc.gateware.presets import get_preset

CELL_MODELS = Path(pyosys.__file__).parent / "share/xilinx/cells_sim.v"

#: RFC 7748: section 5.2's two cases and its first iteration, and section 6.1's exchange.
RFC_7748 = [
    (
        "a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4",
        "e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c",
        "c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552",
    ),
    (
        "4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d",
        "e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493",
        "95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957",
    ),
    ("09" + "00" * 31, "09" + "00" * 31, "422c8e7a6227d7bca1350b3e2bb7279f7897b87bb6854b783c60e80311ae3079"),
    (
        "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a",
        "de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f",
        "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742",
    ),
]
#: The public key of section 6.1. Computing it reads the base-point table, which is in block RAM.
ALICES_PUBLIC_KEY = "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a"


def decode_integer(text):
    return int.from_bytes(bytes.fromhex(text), "little")


def read_cell_models():
    """Return Yosys's simulation models, with block_ram.v in place of its block RAMs."""
    models = re.sub(r"(?ms)^module RAMB(18|36)E1\b.*?^endmodule", "", CELL_MODELS.read_text())
    for size, rows in (18, 64), (36, 128):
        data = [f"INIT_{row:02X}" for row in reversed(range(rows))]
        parity = [f"INITP_{row:02X}" for row in reversed(range(rows // 8))]
        fields = {
            "size": str(size),
            "init_parameters": "".join(f"parameter [255:0] {name} = 0,\n" for name in data + parity),
            "init_data": ", ".join(data),
            "init_parity": ", ".join(parity),
        }
        model = Path(__file__).with_name("block_ram.v").read_text()
        for name, text in fields.items():
            model = model.replace(f"{{{name}}}", text)
        models += model
    return models


@pytest.mark.slow
def test_mapped_netlist_passes_rfc_7748(boot, tmp_path):
    netlist = synthesise_accelerator(get_preset("x25519")) / "netlist.v"
    assert "DSP48E1" in netlist.read_text()
    (tmp_path / "cells.v").write_text(read_cell_models())
    testbench = boot(verilog=(netlist, tmp_path / "cells.v"))
    for case in RFC_7748:
        scalar, peer, secret = map(decode_integer, case)
        testbench.load_key(scalar)
        testbench.set_peer(peer)
        assert not testbench.run_command(Operation.ECDH)
        assert testbench.read_result() == secret
    assert not testbench.run_command(Operation.PUBLIC_KEY)
    assert testbench.read_result() == decode_integer(ALICES_PUBLIC_KEY)
