"""VexRiscv's `full` variant, with its privilege level and its access checks brought out to ports.

The variant has the pipeline logic for a user mode and for page faults, with constants at its inputs.
Driving those inputs provides precise traps for a tenth of the LUTs that the `secure` variant's PMP adds.
"""

import re
from pathlib import Path

from litex import get_data_mod
from migen import Signal

from .support.cache import build_cached
from .support.errors import BuildError

#: For each new output port, its width and the CPU's signal that drives it.
_OUTPUTS = {
    "fetch_address": (32, "IBusCachedPlugin_mmuBus_cmd_0_virtualAddress"),
    "data_address": (32, "DBusCachedPlugin_mmuBus_cmd_0_virtualAddress"),
    "data_is_store": (1, "dataCache_1_io_cpu_memory_isWrite"),
    "trap_taken": (1, "when_CsrPlugin_l1019"),
    "trap_return": (1, "when_CsrPlugin_l1064"),
    "to_user_mode": (1, "!CsrPlugin_mstatus_MPP[1]"),
}
_INPUTS = ("user_mode", "fetch_denied", "data_denied")
#: The CPU's constants, and the value that replaces each. Only a page fault also keeps an uncached access
#: and an instruction cache refill off the bus, so a denied access is reported as one.
_REPLACED_CONSTANTS = {
    "CsrPlugin_privilege": "{2{!user_mode}}",
    "IBusCachedPlugin_mmuBus_rsp_isPaging": "1'b1",
    "IBusCachedPlugin_mmuBus_rsp_exception": "fetch_denied",
    "DBusCachedPlugin_mmuBus_rsp_isPaging": "1'b1",
    "DBusCachedPlugin_mmuBus_rsp_exception": "data_denied",
}


class ProtectionPorts:
    """The signals on the CPU's added ports.

    `fetch_denied` and `data_denied` respond to `fetch_address` and `data_address` in the same cycle.
    `to_user_mode` is the mode that the `mret` in a cycle of `trap_return` enters.
    """

    def __init__(self) -> None:
        self.fetch_address, self.fetch_denied = Signal(32), Signal()
        self.data_address, self.data_is_store, self.data_denied = Signal(32), Signal(), Signal()
        self.trap_taken, self.trap_return = Signal(), Signal()
        self.to_user_mode, self.user_mode = Signal(), Signal()

    def get_instance_arguments(self) -> dict[str, Signal]:
        """Return the arguments that connect these signals in the CPU's `Instance`."""
        directions = dict.fromkeys(_OUTPUTS, "o") | dict.fromkeys(_INPUTS, "i")
        return {f"{direction}_{name}": getattr(self, name) for name, direction in directions.items()}


def generate_cpu_file() -> Path:
    """Return the path of the CPU's Verilog in the cache."""
    original = Path(get_data_mod("cpu", "vexriscv").data_location) / "VexRiscv_Full.v"

    def write_cpu(directory: Path) -> None:
        # These metacomments stop Verilator from inlining the CPU.
        text = original.read_text().replace("/* verilator public */", "")
        # The CPU's critical paths end at these small memories. In LUTs they sit beside their logic, where
        # nextpnr, which does not time block RAM, would put them 3 to 5 ns of wire away.
        text = re.sub(r'"block"(?= .* (RegFilePlugin_regFile|ways_0_tags) )', '"distributed"', text)
        (directory / original.name).write_text(_add_protection_ports(text))

    return build_cached("cpu", "Preparing the CPU", [original, Path(__file__)], write_cpu) / original.name


def _add_protection_ports(verilog: str) -> str:
    declarations = [f"  output [{width - 1}:0] {name},\n" for name, (width, _) in _OUTPUTS.items()]
    declarations += [f"  input {name},\n" for name in _INPUTS]
    assignments = [f"  assign {name} = {source};\n" for name, (_, source) in _OUTPUTS.items()]
    verilog = _replace_first(verilog, r"(?<=^module VexRiscv \(\n)", "".join(declarations))
    verilog = _replace_first(verilog, r"(?=^  assign CsrPlugin_forceMachineWire = )", "".join(assignments))
    for name, value in _REPLACED_CONSTANTS.items():
        verilog = _replace_first(verilog, rf"(?<= {name} = )\d'b[01]+(?=;)", value)
    return verilog


def _replace_first(verilog: str, pattern: str, replacement: str) -> str:
    result, match_count = re.subn(pattern, replacement, verilog, count=1, flags=re.MULTILINE)
    if not match_count:
        raise BuildError(
            f"this version of pythondata-cpu-vexriscv is unsupported: nothing matches {pattern!r}"
        )
    return result
