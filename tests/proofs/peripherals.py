"""Proofs about two peripherals with different secrets.

Each `find_*` function returns the name of a signal that can differ between them, or None.
"""

from eccsoc.gateware.accelerator import registers as reg
from eccsoc.gateware.accelerator.dedicated import DedicatedPeripheral
from eccsoc.gateware.bus.registers import WORD_BYTES
from eccsoc.gateware.core.core import Core

from .self_composition import SelfComposition, create_gate_netlist

MICROCODE_ADDRESS, SCRUB_ADDRESS = "core.sequencer.current_address", "keys.scrub_address"
RANDOM_BUFFER = "controller.random_buffer.words"
KEY_STATUS = "keys.scrubbing", "keys.valid", "keys.loading"
CORE_STATUS = "core.busy", "core.error_flags", "core.result_invalid"
#: The outputs that every complete run declassifies, and those that only a successful run does.
ERROR_WIRES, RESULTS = ("core.error_flags", "core.result_invalid"), ("core.result", "core.parity")
#: The cycles after the end of a command within which its last registers are cleared.
SETTLING_CYCLES = 3


def create_peripheral_netlist(design):
    return create_gate_netlist(DedicatedPeripheral(design, Core(design)), [MICROCODE_ADDRESS, SCRUB_ADDRESS])


class PeripheralPair(SelfComposition):
    """Two peripherals with different keys and DRBG states, and equal resets, samples and other bus traffic.

    A property must hold for any value of `unconstrained_wires`, which removes their fan-in from the proof.
    """

    def __init__(self, netlist, *unconstrained_wires):
        super().__init__(netlist)
        c, wires = self.circuit, netlist.wires
        for wire in "drbg.seeded", "drbg.valid", "drbg.fault", "core.scalar.at_end", *unconstrained_wires:
            self.unconstrain(wire)

        is_key_addressed = c.is_equal(self.get_values("wb_adr"), reg.KEY.offset // WORD_BYTES)
        self.key_write = c.all(self.is_high("wb_we"), is_key_addressed)
        self.mark_secret("wb_dat_w", self.key_write)
        self.mark_secret("drbg.state")
        # Also declassified: whether a key is in range, and the alarm for a run of the wrong length.
        range_wires = [wire for wire in wires if wire.startswith("keys.range.")]
        self.assume_equal(
            [*(wires["keys.range.accepted"] if range_wires else ()), *wires["core.monitor.diverged"]]
        )

        #: `find_leak` shows by induction that these stay equal.
        self.controls = [
            cell
            for cell in netlist.cells
            if cell.type == "$dff" and cell.is_within("controller") and cell["Q"] != wires[RANDOM_BUFFER]
        ]
        self.assume_equal(net for cell in self.controls for net in cell["Q"])

    def declassify_outputs(self, results=RESULTS):
        """Make the core's outputs secret, except after a run that no command or reset has followed."""
        c, is_high = self.circuit, self.is_high
        dropped = c.any(is_high("controller.command_strobe"), is_high("rst"))
        started = c.create_latch(lambda: c.all(c.any(started, is_high("core.start")), dropped ^ 1))
        ended = c.all(started, is_high("core.busy") ^ 1)
        succeeded = c.all(ended, c.any(*map(is_high, ERROR_WIRES)) ^ 1)
        for wire in ERROR_WIRES:
            self.mark_secret(wire, ended ^ 1)
        for wire in RESULTS:
            self.mark_secret(wire, succeeded ^ 1 if wire in results else 1)

    def get_register_differences(self, cell_filter, excluded_wires=()):
        """Return, for each register that passes `cell_filter`, whether the copies may differ in it."""
        wires = self.netlist.wires
        skipped = {net for wire in excluded_wires for net in wires[wire]}
        names = {nets[0]: name for name, nets in wires.items() if nets and ".$" not in f".{name}"}
        return {
            f"{names.get(cell['Q'][0])} ({cell.name})": self.does_any_differ(cell["Q"])
            for cell in filter(cell_filter, self.netlist.cells)
            if cell.type == "$dff" and not skipped.issuperset(cell["Q"])
        }

    def find_residue(self, state, *activity):
        """Return a key of `state` that can differ once all of `activity` has been low for long enough."""
        c = self.circuit
        active = c.any(*activity)
        for _ in range(SETTLING_CYCLES):
            active = c.any(active, c.delay(active))
        return c.find_reachable_event({name: c.all(differs, active ^ 1) for name, differs in state.items()})


def list_rams(netlist, module):
    return [cell for cell in netlist.cells if cell.is_within(module) and cell.ports.get("WR_EN")]


def _is_result_cell(cell):
    return cell.is_within("core.datapath.exit")


def find_leak(netlist, results=RESULTS):
    """Check the outputs and the controller's registers, in every cycle."""
    pair = PeripheralPair(netlist, MICROCODE_ADDRESS, *KEY_STATUS)
    pair.declassify_outputs(results)
    outputs = netlist.outputs | {cell.name: cell["D"] for cell in pair.controls}
    return pair.circuit.find_reachable_event(
        {name: pair.does_any_differ(nets) for name, nets in outputs.items()}
    )


def find_core_residue(netlist):
    """Check the idle core, apart from its result and error flags, after any starts, aborts and resets."""
    pair = PeripheralPair(netlist, "core.start", "controller.command_strobe", *KEY_STATUS)
    for wire in "core.key_word", "core.mask":
        pair.mark_secret(wire)
    # Units latch this random bit in every cycle, even while idle.
    pair.assume_equal(netlist.wires.get("core.datapath.random_bit", ()))
    error_wires = "core.error_flags", "core.monitor.result_invalid"
    state = pair.get_register_differences(
        lambda cell: cell.is_within("core") and not _is_result_cell(cell), excluded_wires=error_wires
    )
    for ram in list_rams(netlist, "core"):
        state |= {
            f"{ram.name} word {index}": word for index, word in enumerate(pair.get_word_differences(ram))
        }
    return pair.find_residue(state, pair.is_high("core.busy"))


def find_result_residue(netlist):
    """Check the result's unit and the error flags, while the peripheral is idle and has no result."""
    pair = PeripheralPair(netlist, MICROCODE_ADDRESS, *KEY_STATUS)
    pair.mark_secret("core.datapath.exit.left")
    state = pair.get_register_differences(_is_result_cell) | {
        "core.error_flags": pair.does_any_differ(netlist.wires["core.error_flags"])
    }
    return pair.find_residue(state, pair.is_high("controller.busy"), pair.is_high("controller.has_result"))


def _create_pair_and_activity(netlist, *unconstrained_wires):
    pair = PeripheralPair(netlist, *unconstrained_wires)
    pair.declassify_outputs()
    return pair, [pair.key_write, *map(pair.is_high, ("controller.busy", "keys.loading", "keys.scrubbing"))]


def find_peripheral_residue(netlist):
    """Check the registers outside the core, except outputs and random state, while idle and not loading."""
    pair, activity = _create_pair_and_activity(netlist, MICROCODE_ADDRESS, SCRUB_ADDRESS)
    random_wires = "drbg.state", "drbg.random_bits", RANDOM_BUFFER
    state = pair.get_register_differences(
        lambda cell: not cell.is_within("core"), excluded_wires=[*random_wires, *netlist.outputs]
    )
    return pair.find_residue(state, *activity)


def find_random_buffer_residue(netlist):
    """Check the buffer of the mask and of a generated key as a command ends, before the next mask arrives."""
    pair, _ = _create_pair_and_activity(netlist, *CORE_STATUS)
    c, busy = pair.circuit, pair.is_high("controller.busy")
    is_command_end = c.delay(c.all(c.delay(busy), busy ^ 1))
    differs = pair.does_any_differ(netlist.wires[RANDOM_BUFFER])
    return c.find_reachable_event({RANDOM_BUFFER: c.all(is_command_end, differs)})


def find_slot_residue(netlist, word):
    """Check the key store's word at index `word` while its slot is invalid and the peripheral is idle."""
    pair, activity = _create_pair_and_activity(netlist, *CORE_STATUS)
    pair.accelerate_counter(SCRUB_ADDRESS, word)
    (ram,) = list_rams(netlist, "keys")
    words, slots = pair.get_word_differences(ram), pair.get_values("keys.valid")
    valid = slots[word * len(slots) // len(words)]
    return pair.find_residue({ram.name: pair.circuit.all(words[word], valid ^ 1)}, *activity)
