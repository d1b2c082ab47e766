"""The secure flash controller's RTL and the flash model, driven by the CPU."""

import random
import struct
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import serial
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from eccsoc.gateware.accelerator import registers as ecc
from eccsoc.gateware.commands import model, operations
from eccsoc.gateware.commands.program import Program
from eccsoc.gateware.presets import DEFAULT_PRESET, get_preset
from eccsoc.gateware.secure_flash import partition_table
from eccsoc.gateware.secure_flash import registers as controller
from eccsoc.gateware.secure_flash.partition_table import BASE_ADDRESS, BLOCK_BYTES, FLASH_BYTES, SECTOR_BYTES
from eccsoc.gateware.secure_flash.registers import Operation
from eccsoc.soc.firmware_build.images import FIRMWARE_DIRECTORY, compile_image
from eccsoc.soc.simulator import process
from eccsoc.soc.simulator.flash_image import IMAGE_FILE_NAME, open_image
from eccsoc.soc.simulator.process import Simulator
from eccsoc.soc.system import ECC_BASE, SECURE_FLASH_BASE

from ...hardware_faults import HardwareFault

READ, WRITE, WAIT_UNTIL_CLEAR = range(3)
BUSY, FAILED, BLANK, ERASE_REQUESTED = (field.mask for field in controller.STATUS.fields)
KEY_ADDRESS, KEY_SECTORS = partition_table.KEY.address, partition_table.KEY.sectors
SECOND_COPY = controller.COMMAND["KEY_COPY"].mask
KEY = random.Random(0).randbytes(32)


def get_address(register):
    return register.offset + (
        SECURE_FLASH_BASE if register in controller.REGISTER_MAP.registers else ECC_BASE
    )


def read(register, word=0):
    return READ, get_address(register) + 4 * word, 0


def write(register, value):
    return WRITE, get_address(register), value


def wait_until_idle(status):
    return WAIT_UNTIL_CLEAR, get_address(status), status["BUSY"].mask


def start_command(operation, sector=0, word=0):
    return write(controller.COMMAND, operation | sector << 8 | word << 16)


def compute_public_key(key):
    return int.from_bytes(X25519PrivateKey.from_private_bytes(key).public_key().public_bytes_raw(), "little")


class BusClient:
    """Makes bus accesses through bus_script.c, and inspects the flash image."""

    def __init__(self, port, state_directory, curve):
        self._port, self._image, self._curve = port, state_directory / IMAGE_FILE_NAME, curve

    def run_steps(self, *steps):
        """Execute `steps`, and return the words that they read."""
        self._port.write(
            struct.pack("<I", len(steps)) + b"".join(struct.pack("<3I", *step) for step in steps)
        )
        words = struct.unpack(f"<{len(steps)}I", self._port.read(4 * len(steps)))
        return [word for word, step in zip(words, steps, strict=True) if step[0] == READ]

    def run_operation(self, *operation):
        """Run a command of the controller, and return whether it succeeded."""
        return (
            not self.run_steps(
                start_command(*operation), wait_until_idle(controller.STATUS), read(controller.STATUS)
            )[0]
            & FAILED
        )

    def read_word(self, sector, index):
        assert self.run_operation(Operation.READ, sector, index)
        return self.run_steps(read(controller.DATA))[0]

    def read_public_key(self, slot=0):
        """Return the x coordinate of the public key in `slot`, or 0 if the slot is empty."""
        result = (read(ecc.RESULT, i) for i in range(self._curve.element_words))
        start = write(ecc.COMMAND, operations.Operation.PUBLIC_KEY | slot << 8)
        return sum(
            word << 32 * i
            for i, word in enumerate(
                self.run_steps(wait_until_idle(ecc.STATUS), start, wait_until_idle(ecc.STATUS), *result)
            )
        )

    def wait_until_seeded(self):
        while not self.run_steps(read(ecc.STATUS))[0] & (
            ecc.STATUS["SEEDED"].mask | ecc.STATUS["NOISE_FAULT"].mask
        ):
            pass

    def read_flash(self):
        return self._image.read_bytes()

    def read_stored_key(self, copy=0):
        return self.read_flash()[KEY_ADDRESS + copy * SECTOR_BYTES :][: 4 * self._curve.element_words]

    def read_status(self):
        return self.run_steps(read(controller.STATUS))[0]

    def begin_first_boot(self):
        """Give the identity's record a body length of 0, and read it back."""
        self.run_steps(write(controller.DATA, 0))
        assert self.run_operation(Operation.PROGRAM, 0, controller.RECORD_LENGTH_INDEX)
        assert self.read_word(0, controller.RECORD_LENGTH_INDEX) == 0


@pytest.fixture(scope="module")
def build_bus_script(tmp_path_factory):
    """A replacement for `build_firmware` that returns bus_script.c for any app."""

    @cache
    def build_bus_script(design, _):
        hal_sources = (
            FIRMWARE_DIRECTORY / "hal" / name for name in ("start.S", "board.c", "timer.c", "uart.c")
        )
        sources = [*hal_sources, Path(__file__).with_name("bus_script.c")]
        return compile_image(tmp_path_factory.mktemp("bus_script"), design, sources)

    return build_bus_script


@pytest.fixture
def boot(build_bus_script, tmp_path, monkeypatch):
    """A function that power-cycles the SoC. It first writes `contents`, by address, to the flash."""
    monkeypatch.setattr(process, "build_firmware", build_bus_script)
    resources = []

    def power_off():
        while resources:
            resources.pop().close()

    def boot(contents=None, design=None, **options):
        power_off()
        design = design or get_preset(DEFAULT_PRESET)
        with open_image(tmp_path) as image:
            for start, data in (contents or {}).items():
                image.seek(start)
                image.write(data)
        resources.append(Simulator(design, "lab", state=tmp_path, **options))
        resources.append(serial.Serial(resources[0].port, timeout=60))
        client = BusClient(resources[1], tmp_path, design.curve)
        client.board = resources[0].board
        client.wait_until_seeded()
        return client

    yield boot
    power_off()
    (tmp_path / IMAGE_FILE_NAME).unlink()


def test_open_sectors_have_nor_semantics(boot):
    client = boot({BASE_ADDRESS + 0xFFFC: b"last" + b"next"})
    for sector in range(4):
        for word in 0x44332211 + sector, 0xFF0FFFFF:
            client.run_steps(write(controller.DATA, word))
            assert client.run_operation(Operation.PROGRAM, sector, 127 - sector)
        assert client.read_word(sector, 127 - sector) == 0x44032211 + sector
        start = BASE_ADDRESS + sector * SECTOR_BYTES + 4 * (127 - sector)
        assert client.read_flash()[start : start + 4] == bytes([0x11 + sector, 0x22, 0x03, 0x44])
    assert client.run_operation(Operation.ERASE, 0, 5)
    assert [client.read_word(0, 127), client.read_word(1, 126)] == [0xFFFFFFFF, 0x44032212]
    assert client.read_flash()[BASE_ADDRESS + 0xFFFC :][:8] == b"\xff\xff\xff\xffnext"


@pytest.mark.parametrize("core_mhz", [None, 23, 131])
def test_generated_key_survives_power_cycle(boot, core_mhz):
    client = boot(core_mhz=core_mhz)
    client.begin_first_boot()
    assert client.run_operation(Operation.MAKE_KEY) and client.run_operation(Operation.COPY_KEY)
    key = client.read_stored_key()
    assert client.read_public_key() == compute_public_key(key) and client.read_stored_key(1) == key
    client = boot(core_mhz=core_mhz)
    assert client.read_public_key() == 0
    assert client.run_operation(Operation.LOAD_KEY)
    assert client.read_public_key() == compute_public_key(key)


@pytest.mark.slow
def test_generated_binary_curve_key_is_in_range(boot):
    design = get_preset("k233")
    client = boot(design=design)
    client.begin_first_boot()
    for _ in range(12):
        assert client.run_operation(Operation.MAKE_KEY)
        key = int.from_bytes(client.read_stored_key(), "little")
        assert design.curve.subgroup_order >> 32 < key < design.curve.subgroup_order
        assert client.read_public_key() == model.run_program(design.curve, Program.PUBLIC_KEY, key)["x"]


def test_commands_reach_only_open_sectors(boot):
    """Every bit of the command is tried, at aliases of its register, on a chip that is full of 0x5A."""
    before = bytearray(b"\x5a" * FLASH_BYTES)
    open_sectors = {BASE_ADDRESS + sector * SECTOR_BYTES: b"\xff" * SECTOR_BYTES for sector in range(4)}
    client = boot({0: before, **open_sectors})
    rng = random.Random(1)
    for operation in 0, Operation.CHECK_BLANK, Operation.READ, Operation.PROGRAM, Operation.ERASE:
        for other_bits in (
            *(1 << bit for bit in range(3, 32)),
            *(sector << 8 for sector in range(16)),
            0xFFFFFFF8,
        ):
            alias = SECURE_FLASH_BASE + 32 * rng.getrandbits(7)
            steps = (
                write(controller.DATA, 0),
                (WRITE, alias, other_bits | operation),
                wait_until_idle(controller.STATUS),
                read(controller.DATA),
            )
            assert client.run_steps(*steps) != [0x5A5A5A5A]
    client.read_word(0, 0)
    after = bytearray(client.read_flash())
    for start in open_sectors:
        assert after[start : start + SECTOR_BYTES] == b"\xff" * SECTOR_BYTES
        after[start : start + SECTOR_BYTES] = b"\x5a" * SECTOR_BYTES
    assert after == before


def read_all_registers():
    """Return reads of both peripherals' registers, except those that change spontaneously."""
    registers = (
        controller.DATA,
        ecc.ERRORS,
        ecc.KEY,
        ecc.PEER,
        ecc.COMMAND,
        controller.COMMAND,
        controller.SEAL,
    )
    return [*map(read, registers), *(read(ecc.RESULT, i) for i in range(8))]


@pytest.mark.parametrize("operation", [Operation.MAKE_KEY, Operation.LOAD_KEY, Operation.COPY_KEY])
def test_key_transfer_is_isolated_from_bus(boot, operation):
    client = boot({KEY_ADDRESS: KEY})
    client.begin_first_boot()
    assert client.run_operation(Operation.LOAD_KEY)
    records = client.read_flash()[:KEY_ADDRESS]
    interfering_writes = [
        *(
            write(ecc.COMMAND, value)
            for value in (operations.Operation.ABORT, operations.Operation.LOAD | 1 << 8)
        ),
        *(write(ecc.KEY, 0), write(controller.DATA, 0), start_command(Operation.PROGRAM, 1)),
    ]
    observed_words = client.run_steps(
        start_command(operation, 3, 1),
        *3 * (interfering_writes + read_all_registers()),
        read(controller.STATUS),
    )
    assert observed_words.pop() == BUSY
    client.run_steps(wait_until_idle(controller.STATUS))
    assert client.read_public_key() == compute_public_key(client.read_stored_key())
    assert (client.read_stored_key() == KEY) == (operation != Operation.MAKE_KEY)
    assert (client.read_stored_key(1) == KEY) == (operation == Operation.COPY_KEY)

    for register in controller.DATA, ecc.RESULT:
        steps, status = [start_command(operation)], BUSY
        while status & BUSY:
            *words, status = client.run_steps(*steps, *1000 * [read(register)], read(controller.STATUS))
            observed_words, steps = observed_words + words, []
    assert set(observed_words + client.run_steps(*read_all_registers())) == {0}
    assert client.read_flash()[:KEY_ADDRESS] == records


def test_pending_cpu_load_receives_no_key_word(boot):
    client = boot({KEY_ADDRESS: KEY})
    for slot in 0, 1:
        client.run_steps(
            write(ecc.COMMAND, operations.Operation.LOAD | slot << 8),
            wait_until_idle(ecc.STATUS),
            *7 * [write(ecc.KEY, 0)],
        )
        assert client.run_operation(Operation.LOAD_KEY)
        client.run_steps(write(ecc.KEY, 0))
        assert [client.read_public_key(0), client.read_public_key(1)] == [compute_public_key(KEY), 0]


def test_new_key_is_independent_of_prior_state(boot):
    """The previous key is zero, and the accelerator is busy with a key that the CPU knows."""
    client = boot({KEY_ADDRESS: bytes(32)})
    assert client.run_operation(Operation.LOAD_KEY)
    known_public_key = client.read_public_key()
    client.begin_first_boot()
    keys = set()
    for first in operations.Operation.PUBLIC_KEY, operations.Operation.ECDH, operations.Operation.LOAD:
        steps = (
            start_command(Operation.ERASE, 2),
            wait_until_idle(controller.STATUS),
            write(ecc.COMMAND, first),
        )
        client.run_steps(*steps, start_command(Operation.MAKE_KEY), wait_until_idle(controller.STATUS))
        assert client.read_public_key() == compute_public_key(client.read_stored_key())
        keys.add(int.from_bytes(client.read_stored_key(), "little"))
    assert len(keys - {known_public_key}) == 3 and all(80 < key.bit_count() < 176 for key in keys)


def test_key_with_blank_word_is_not_loaded(boot):
    client = boot({KEY_ADDRESS: KEY[:28]})
    assert not client.run_operation(Operation.LOAD_KEY)
    assert set(client.run_steps(*read_all_registers())) == {0}
    client.run_steps(write(ecc.KEY, 0))
    assert client.read_public_key() == 0


def test_key_generation_requires_entropy(boot):
    client = boot(instrument=HardwareFault.STUCK_ENTROPY_SOURCE)
    client.begin_first_boot()
    assert not client.run_operation(Operation.MAKE_KEY)
    assert set(client.read_stored_key()) == {0xFF}


def test_missing_flash_fails_every_operation(boot):
    client = boot(instrument=HardwareFault.MISSING_FLASH)
    assert not any(client.run_operation(operation) for operation in Operation)
    assert client.run_steps(read(ecc.ID))[0] >> 16 == ecc.MAGIC


def test_seal_persists_until_reset(boot):
    client = boot({KEY_ADDRESS: KEY, BASE_ADDRESS: b"data"})
    before = client.read_flash()
    client.run_steps(write(controller.SEAL, 1), write(controller.SEAL, 0))
    assert not any(client.run_operation(operation) for operation in Operation)
    assert (
        client.run_steps(read(controller.DATA)) == [0]
        and client.read_public_key() == 0
        and client.read_flash() == before
    )
    assert boot().run_operation(Operation.LOAD_KEY)


@pytest.mark.slow
def test_software_partition_can_only_erase_key(boot):
    client = boot({KEY_ADDRESS: KEY}, replace(get_preset(DEFAULT_PRESET), partition="software"))
    assert not client.run_operation(Operation.LOAD_KEY)
    assert client.run_steps(read(controller.DATA)) == [0] and client.read_stored_key() == KEY
    client.begin_first_boot()
    assert not client.run_operation(Operation.MAKE_KEY) and client.run_operation(
        Operation.ERASE, KEY_SECTORS[0]
    )
    client.read_word(0, 0)
    assert set(client.read_stored_key()) == {0xFF}


def assert_key_is_not_replaceable(client):
    assert not client.run_operation(Operation.MAKE_KEY)
    assert not any(client.run_operation(Operation.ERASE, sector) for sector in KEY_SECTORS)


def test_new_key_requires_empty_identity_record(boot):
    client = boot({KEY_ADDRESS: KEY, BASE_ADDRESS: struct.pack("<4sHH", b"ECID", 2, 16)})
    assert_key_is_not_replaceable(client)
    client.read_word(0, controller.RECORD_LENGTH_INDEX)
    assert_key_is_not_replaceable(client)
    client.begin_first_boot()
    assert client.run_operation(Operation.ERASE, 0)
    assert_key_is_not_replaceable(client)
    assert client.read_stored_key() == KEY


def test_copy_requires_loaded_key(boot):
    client = boot({KEY_ADDRESS + SECTOR_BYTES: KEY})
    assert not client.run_operation(Operation.COPY_KEY)
    assert not client.run_operation(Operation.LOAD_KEY) and not client.run_operation(Operation.COPY_KEY)
    assert client.run_operation(Operation.LOAD_KEY | SECOND_COPY) and client.run_operation(Operation.COPY_KEY)
    assert client.read_stored_key(0) == client.read_stored_key(1) == KEY


def test_lock_protects_slot_key_and_record(boot):
    client = boot({KEY_ADDRESS: KEY, KEY_ADDRESS + SECTOR_BYTES: bytes(32)})
    client.begin_first_boot()
    assert client.run_operation(Operation.LOAD_KEY)

    def run_command(word):
        steps = (
            write(ecc.COMMAND, word),
            wait_until_idle(ecc.STATUS),
            read(ecc.ERRORS),
            *8 * [write(ecc.KEY, 1)],
        )
        return client.run_steps(*steps)[0]

    rejected = ecc.ERRORS["BAD_COMMAND"].mask
    assert run_command(operations.Operation.GENERATE) == run_command(operations.Operation.LOAD) == rejected
    client.run_steps(write(controller.LOCK, 1), write(controller.LOCK, 0))
    expected_flash = client.read_flash()
    for operation in operations.Operation.GENERATE, operations.Operation.LOAD, operations.Operation.WIPE:
        for other_bits in 0, *(1 << bit for bit in (*range(3, 8), *range(10, 32))):
            assert run_command(operation | other_bits) == rejected
        assert run_command(operation | 1 << 8) == 0
    assert_key_is_not_replaceable(client)
    assert not client.run_operation(Operation.COPY_KEY)
    for sector in partition_table.IDENTITY.sectors:
        assert not client.run_operation(Operation.PROGRAM, sector) and not client.run_operation(
            Operation.ERASE, sector
        )
    assert client.read_public_key() == compute_public_key(KEY) and client.read_flash() == expected_flash
    assert client.run_operation(
        Operation.LOAD_KEY | SECOND_COPY
    ) and client.read_public_key() == compute_public_key(KEY)


def test_only_erase_gesture_unlocks(boot):
    client = boot({KEY_ADDRESS: KEY})
    client.begin_first_boot()
    client.run_steps(write(controller.LOCK, 1))
    for buttons, seconds in (0, 60), (3, 60), ((0, 1, 2), 60), ((0, 3), 9.5), ((0, 3), 9.5):
        client.board.press(buttons, seconds)
        assert not client.read_status() & ERASE_REQUESTED
    assert_key_is_not_replaceable(client)
    client.board.hold((0, 3))
    assert client.board.leds == 0b1111
    client.board.wait(10)
    assert (
        client.read_status() & ERASE_REQUESTED
        and client.run_operation(Operation.MAKE_KEY)
        and client.read_stored_key() != KEY
    )
    client.run_steps(write(controller.LOCK, 1))
    client.board.wait(60)
    assert not client.read_status() & ERASE_REQUESTED
    assert_key_is_not_replaceable(client)


def test_blank_check_covers_rest_of_sector(boot):
    offsets = 0, 5, BLOCK_BYTES + 3, SECTOR_BYTES - 5, 31, SECTOR_BYTES - 1
    client = boot({BASE_ADDRESS + i * SECTOR_BYTES + offset: b"\xef" for i, offset in enumerate(offsets)})

    def is_blank(sector, index):
        assert client.run_operation(Operation.CHECK_BLANK, sector, index) and client.run_steps(
            read(controller.DATA)
        ) == [0]
        return bool(client.read_status() & BLANK)

    for sector, offset in enumerate(offsets):
        index = offset // 4
        assert not is_blank(sector, 0) and not is_blank(sector, index)
        assert index + 1 == controller.SECTOR_WORDS or is_blank(sector, index + 1)
