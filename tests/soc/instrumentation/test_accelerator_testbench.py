from random import Random

import pytest

from eccsoc.gateware.accelerator import registers as reg
from eccsoc.gateware.commands.operations import Operation
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.instrumentation.accelerator_testbench import (
    AcceleratorTestbench,
    BusAccess,
    ScriptStatus,
    StateElement,
    load_accelerator_library,
)
from eccsoc.soc.instrumentation.bus_testbench import encode_command

DESIGN = get_preset("x25519")


@pytest.fixture
def testbench():
    with AcceleratorTestbench(DESIGN, load_accelerator_library(DESIGN), Random(0)) as testbench:
        testbench.load_key(Random(1).getrandbits(256))
        testbench.prepare_command()
        yield testbench


def test_state_elements_include_rams_and_rom_outputs(testbench):
    memories = {
        element.name.removeprefix("peripheral.")
        for element in testbench.state_elements
        if element.word_count > 1
    }
    assert {"core.datapath.registers", "keys.memory"} <= memories
    assert not [name for name in memories if "rom" in name]
    assert StateElement("peripheral.drbg.state", 1, 320) in testbench.state_elements
    assert [
        element
        for element in testbench.state_elements
        if element.name.startswith("peripheral.core.sequencer._")
    ]


def test_flip_persists_in_every_element(testbench):
    """A flip would be lost in a variable that Verilator keeps as a copy of another."""
    for element in testbench.state_elements:
        for bit in 0, element.bit_count - 1:
            before = testbench.read_bit(element.name, bit)
            testbench.flip_bit(element.name, bit)
            assert testbench.read_bit(element.name, bit) != before, element.name


def test_flip_propagates_before_next_edge(testbench):
    testbench.flip_bit("peripheral.drbg.state", 7)
    testbench.save_state()
    traces = []
    testbench.add_toggle_counter(["peripheral.drbg.state"])
    for has_flip in False, False, True:
        testbench.restore_state()
        if has_flip:
            testbench.flip_bit("peripheral.drbg.state", 7)
        traces.append(testbench.record_trace(8).tolist())
    assert traces[0] == traces[1] != traces[2]


def test_flip_rejects_bit_out_of_range(testbench):
    with pytest.raises(IndexError, match="no bit 320"):
        testbench.flip_bit("peripheral.drbg.state", 320)


def test_trace_counts_toggled_bits(testbench):
    elements = [
        element
        for element in testbench.state_elements
        if element.name.endswith(("datapath.registers", "drbg.state"))
    ]
    testbench.start_command(Operation.PUBLIC_KEY)
    testbench.run_cycles(200)

    def read_bits():
        return [
            [testbench.read_bit(element.name, bit) for bit in range(element.bit_count)]
            for element in elements
        ]

    for element in elements:
        testbench.add_toggle_counter([element.name])
    toggle_counts, before = [], read_bits()
    for _ in range(20):
        toggle_counts += testbench.record_trace(1).tolist()
        after = read_bits()
        assert toggle_counts[-1] == [sum(map(int.__ne__, *pair)) for pair in zip(before, after, strict=True)]
        before = after
    assert all(map(any, zip(*toggle_counts, strict=True)))


def test_trace_covers_entire_command(testbench):
    testbench.run_command(Operation.PUBLIC_KEY)
    cycles = testbench.read(reg.CYCLES)
    testbench.prepare_command()
    testbench.add_toggle_counter(["peripheral.controller.busy"])
    (rise, fall), _ = testbench.record_trace(cycles + 8, Operation.PUBLIC_KEY).nonzero()
    assert fall - rise == cycles


def test_inject_fault_matches_complete_run(testbench):
    """Each injection is compared with a complete run that has the same flip."""
    random, access_count = Random(2), 500
    reads = [reg.STATUS.offset, reg.ERRORS.offset, reg.RESULT.offset, reg.CYCLES.offset]
    script = [BusAccess(reg.COMMAND.offset, encode_command(Operation.PUBLIC_KEY, 0))]
    script += [BusAccess(reads[index % len(reads)]) for index in range(access_count)]
    testbench.save_state()
    reference, start_cycles = testbench.record_script(script, 10**6)
    core = [element for element in testbench.state_elements if element.name.startswith("peripheral.core.")]
    changed_count = 0
    for element in random.sample(core, 40):
        access_index, bit = random.randrange(1, 300), random.randrange(element.bit_count)
        testbench.restore_state()
        testbench.start_command(Operation.PUBLIC_KEY)
        read_data = [testbench.read_at(access.offset) for access in script[1:access_index]]
        testbench.flip_bit(element.name, bit)
        read_data += [testbench.read_at(access.offset) for access in script[access_index:]]
        result = testbench.inject_fault(start_cycles[access_index] - 1, element.name, bit, 10**6)
        assert (result.status, result.read_data[1:]) == (ScriptStatus.COMPLETED, read_data), element.name
        changed_count += result != reference
    assert 0 < changed_count < 40
