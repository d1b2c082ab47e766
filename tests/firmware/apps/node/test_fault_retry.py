"""The node's firmware with an accelerator whose point multiplications fail or return a wrong result."""

import itertools

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from eccsoc import DeviceError
from eccsoc.gateware.accelerator.registers import ERRORS
from eccsoc.gateware.secure_flash.registers import IDENTITY_SLOT
from eccsoc.protocol.fingerprints import fingerprint

FAULT = ERRORS["FAULT"].mask


@pytest.fixture
def inject_fault(node, monkeypatch):
    """`inject_fault(predicate, errors)` replaces the result of each multiplication that `predicate` selects.

    `predicate` takes the multiplication's index, the program and the key slot. Returns the selected indices.
    """
    multiply = type(node)._multiply_point

    def inject_fault(predicate, errors=FAULT):
        indices, selected = itertools.count(), []

        def multiply_or_fail(program, slot, point):
            if predicate(index := next(indices), program, slot):
                selected.append(index)
                program._send(bytes([not errors] * 32), errors)
            else:
                multiply(program, slot, point)

        monkeypatch.setattr(type(node), "_multiply_point", multiply_or_fail)
        return selected

    return inject_fault


def assert_identity_matches_flash(serial_link):
    flash, state = serial_link.app.flash, serial_link.create_host().state()
    public_key = X25519PrivateKey.from_private_bytes(flash.key).public_key().public_bytes_raw()
    assert (state.storage, state.fingerprint, state.flash_repairs) == ("ok", fingerprint(public_key), 0)
    assert flash.read_key(1) == flash.key and "fault" not in serial_link.app.status_leds


def test_single_fault_is_masked_by_retry(connect_device, inject_fault):
    """Inject it into each multiplication of a first boot, a pairing, a second boot and a handshake."""
    for fault_index in itertools.count():
        selected = inject_fault(lambda index, *_, fault_index=fault_index: index == fault_index)
        serial_link = connect_device()
        host = serial_link.create_host()
        host.pair()
        assert_identity_matches_flash(serial_link)
        serial_link.reset()
        assert host.connect().request(b"echo") == b"echo"
        assert_identity_matches_flash(serial_link)
        if not selected:
            break
    assert fault_index >= 18


@pytest.mark.parametrize("fault_index", [2, 3])
@pytest.mark.parametrize("is_first_boot", [True, False])
def test_undetected_wrong_public_key_is_not_stored_or_reported(
    connect_device, inject_fault, fault_index, is_first_boot
):
    serial_link = connect_device()
    selected = inject_fault(lambda index, _, slot: index == fault_index and slot == IDENTITY_SLOT, errors=0)
    serial_link = connect_device(flash=None if is_first_boot else serial_link.app.flash)
    assert selected
    assert_identity_matches_flash(serial_link)


def test_persistent_fault_is_not_reported_as_corruption(connect_device, inject_fault):
    flash = connect_device().app.flash
    write_count = flash.write_count
    inject_fault(lambda _, __, slot: slot == IDENTITY_SLOT)
    assert (
        connect_device(flash=flash).create_host().state().storage == "no key"
        and flash.write_count == write_count
    )


def test_corrupt_identity_slot_is_reloaded(connect_device, inject_fault):
    serial_link = connect_device()
    host = serial_link.create_host()
    host.pair()
    serial_link.app.slots[IDENTITY_SLOT] = corrupt_key = bytes(32)
    inject_fault(lambda _, program, slot: program.slots.get(slot) == corrupt_key)
    with pytest.raises(DeviceError, match="fault"):
        host.connect()
    assert host.connect().request(b"echo") == b"echo"


@pytest.mark.parametrize("fault_index, fault_count", [(0, 1), (1, 1), (2, 1), (3, 1), (None, 0)])
def test_state_counts_retried_fault(connect_device, inject_fault, fault_index, fault_count):
    """A handshake has three exchanges and one key generation."""
    host = connect_device().create_host()
    inject_fault(lambda index, *_: index == fault_index)
    host.connect(guest=True)
    assert host.state().accelerator_faults == fault_count
