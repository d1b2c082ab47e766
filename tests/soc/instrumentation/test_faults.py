from pathlib import Path
from random import Random

import pytest

from eccsoc.gateware.accelerator.registers import KEY
from eccsoc.gateware.codegen.verilog import ACCELERATOR_MODULE
from eccsoc.gateware.commands.operations import Operation
from eccsoc.gateware.presets import get_preset
from eccsoc.soc.instrumentation import accelerator_testbench
from eccsoc.soc.instrumentation.accelerator_testbench import AcceleratorTestbench, load_accelerator_library
from eccsoc.soc.instrumentation.faults import Campaign, Fault, Outcome, Trial, inject_faults
from eccsoc.soc.peripherals.verilog import generate_accelerator_file

DESIGN = get_preset("x25519")


@pytest.fixture(scope="module")
def broken_verilog(tmp_path_factory):
    """An accelerator whose controller releases unchecked results, inside fault_wrapper.v."""
    path = tmp_path_factory.mktemp("broken") / "broken.v"
    text = (
        generate_accelerator_file(DESIGN)
        .read_text()
        .replace(f"module {ACCELERATOR_MODULE}(", "module unchecked(")
    )
    assert "= ~ result_invalid;" in text
    path.write_text(
        text.replace("= ~ result_invalid;", "= 1;") + Path(__file__).with_name("fault_wrapper.v").read_text()
    )
    return path


@pytest.fixture
def use_broken_design(broken_verilog, monkeypatch):
    """A function after which every testbench is built from `broken_verilog`."""
    return lambda: monkeypatch.setattr(
        accelerator_testbench, "generate_accelerator_file", lambda _: broken_verilog
    )


@pytest.mark.parametrize(
    "operation", [Operation.ECDH, Operation.PUBLIC_KEY], ids=lambda operation: operation.name
)
def test_trial_classifies_each_outcome(use_broken_design, operation):
    use_broken_design()
    expected = {
        "corrupt_even_bits": Outcome.WRONG,
        "corrupt_one_bit": Outcome.DETECTED,
        "clear_parity": Outcome.DETECTED,
        "suppress_ack": Outcome.HUNG,
        "suppress_done": Outcome.HUNG,
        "expose_key": Outcome.EXPOSED,
        "key": Outcome.HARMLESS,
    }
    with AcceleratorTestbench(DESIGN, load_accelerator_library(DESIGN), Random(0)) as testbench:
        trial = Trial(DESIGN, testbench, operation, Random(0))
        assert len(set(trial.keys)) == DESIGN.key_slots
        assert {name: trial.run_with_fault(100, name, 0) for name in expected} == expected
        # The last word is sampled from the bus one cycle before its read ends.
        last = [trial.run_with_fault(trial.cycle_count - offset, "clear_parity", 0) for offset in (2, 1)]
        assert last == [Outcome.DETECTED, Outcome.HARMLESS]


def test_broken_design_fails_for_any_job_count(use_broken_design):
    use_broken_design()
    campaign, parallel_campaign = (inject_faults(DESIGN, 201, job_count=count) for count in (1, 2))
    assert campaign == parallel_campaign
    assert not campaign.passed
    wrong = [fault for fault in campaign.escapes if fault.outcome == Outcome.WRONG]
    assert sum(".datapath." in fault.register for fault in wrong) > 30
    operations = Operation.ECDH, Operation.PUBLIC_KEY
    assert [sum(campaign.count_outcomes(operation).values()) for operation in operations] == [101, 100]
    assert campaign.count_outcomes()[Outcome.HARMLESS]


#: Flips after which all points are on the curve and the ladder invariant holds, so no formula detects them.
CONTROL_FAULTS = {
    Operation.ECDH: {
        "core.sequencer.iteration": 7,
        "core.scalar.position": 3,
        "core.scalar.masked_bit": 0,
        "core.scalar.mask_bit": 0,
        "keys.memory": 5,
    },
    Operation.PUBLIC_KEY: {
        "core.sequencer.iteration": 6,
        "core.scalar.blind": 4,
        "core.datapath.table.row_count": 5,
        "keys.memory": 200,
    },
}


@pytest.mark.parametrize("operation", CONTROL_FAULTS, ids=lambda operation: operation.name)
def test_control_faults_are_detected(use_broken_design, operation):
    for expected in Outcome.DETECTED, Outcome.WRONG:
        if expected == Outcome.WRONG:
            use_broken_design()
        with AcceleratorTestbench(DESIGN, load_accelerator_library(DESIGN), Random(0)) as testbench:
            trial = Trial(DESIGN, testbench, operation, Random(0))
            elements = {
                element.name.partition("peripheral.")[2]: element for element in testbench.state_elements
            }
            slot_bits = elements["keys.memory"].bit_count // DESIGN.key_slots
            outcomes = {
                name: trial.run_with_fault(
                    400, elements[name].name, bit + (trial.slot * slot_bits if name == "keys.memory" else 0)
                )
                for name, bit in CONTROL_FAULTS[operation].items()
            }
        assert outcomes == dict.fromkeys(outcomes, expected)


@pytest.mark.parametrize("name", ["datapath.clear", "sequencer.restart"])
def test_cleared_result_is_not_released_as_zero(name):
    with AcceleratorTestbench(DESIGN, load_accelerator_library(DESIGN), Random(0)) as testbench:
        trial = Trial(DESIGN, testbench, Operation.PUBLIC_KEY, Random(0))
        outcomes = {
            trial.run_with_fault(trial.cycle_count - offset, f"peripheral.core.{name}", 0)
            for offset in range(30, 110, 4)
        }
    assert Outcome.DETECTED in outcomes
    assert outcomes <= {Outcome.DETECTED, Outcome.HARMLESS}


def test_flip_allows_no_partial_key_write():
    with AcceleratorTestbench(DESIGN, load_accelerator_library(DESIGN), Random(0)) as testbench:
        testbench.load_key(3**150)
        assert not testbench.run_command(Operation.PUBLIC_KEY)
        public = testbench.read_result()
        testbench.flip_bit("peripheral.keys.loading")
        for _ in range(DESIGN.curve.element_words - 1):
            testbench.write(KEY, 0)
        assert not testbench.run_command(Operation.PUBLIC_KEY)
        assert testbench.read_result() == public


def test_preset_detects_faults():
    counts = inject_faults(DESIGN, 200).count_outcomes()
    assert counts[Outcome.DETECTED] > 30
    assert counts[Outcome.DETECTED] + counts[Outcome.HARMLESS] >= 199


@pytest.mark.parametrize(
    "outcome, count, passed",
    [
        ("detected", 2000, True),
        ("wrong", 2, True),
        ("wrong", 3, False),
        ("hung", 1, False),
        ("exposed", 1, False),
    ],
)
def test_campaign_pass_limits(outcome, count, passed):
    outcomes = [Outcome(outcome)] * count + [Outcome.HARMLESS] * (2000 - count)
    assert Campaign(1, [Fault(value, Operation.ECDH, "", None, 0, 0) for value in outcomes]).passed == passed


@pytest.mark.slow
@pytest.mark.parametrize("design", ["x25519", "b233"])
def test_full_campaign_passes(design):
    campaign = inject_faults(get_preset(design), 10_000)
    print(campaign.stored_bits, campaign.count_outcomes(), *campaign.escapes, sep="\n")
    assert campaign.passed, campaign.escapes
