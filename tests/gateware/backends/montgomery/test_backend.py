from dataclasses import replace

import pytest

from eccsoc.gateware.backends.registry import create_backend
from eccsoc.gateware.commands.program import Program
from eccsoc.gateware.errors import DesignError
from eccsoc.gateware.presets import get_preset

DESIGN = get_preset("nguyen2023")


def test_backend_rejects_bus_adders():
    with pytest.raises(
        DesignError, match="bus_adders must be False with the montgomery multiplier, not True"
    ):
        replace(DESIGN, storage="lut-ram", bus_adders=True)


def test_ecdh_has_one_inversion_and_ten_multiplications_per_bit():
    schedules = create_backend(DESIGN).microcode.schedules[Program.ECDH]
    (ladder,) = (schedule for schedule in schedules if schedule.block.is_ladder)
    assert [slot.unit for slot in ladder.slots.values()].count("multiplier") == 10
    assert [slot.unit for schedule in schedules for slot in schedule.slots.values()].count("inverter") == 1
