"""The flash records, built natively under sanitizers. `open` rereads everything, so it models a boot."""

import copy
import random
import struct
import zlib
from dataclasses import dataclass, field, replace

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from eccsoc.gateware.secure_flash.registers import IDENTITY_SLOT, RECORD_WORDS, SECTOR_WORDS

from ..flash_model import BLANK, BLOCK_WORDS, MODELLED_WORDS

OK, DAMAGED, OTHER_CURVE, OTHER_PARTITION, NEWER, NO_FLASH, NO_KEY, FULL, FOREIGN_DATA = range(9)
IDENTITY, PEERS, KEY = (0, 1), (2, 3), (4, 5)
ALICE, BOB, CAROL = (bytes([n]) * 16 for n in (1, 0xFF, 0))


@dataclass
class Report:
    state: int
    public_key: bytes
    peers: list
    build_name: str = field(compare=False)
    repair_count: int = field(compare=False)
    has_foreign_data: bool = False


@pytest.fixture
def call(storage):
    def call(name, peer=b""):
        # A power cycle precedes the first, and the erase gesture the second.
        storage.secure_flash.is_locked &= name not in ("open", "reset")
        report = storage.call(name, peer)
        assert storage.secure_flash.is_locked
        state, repair_count, has_foreign_data, build_name, public_key = struct.unpack_from(
            "<BB?32s32s", report
        )
        peers = [report[offset : offset + 16] for offset in range(67, len(report), 16)]
        return Report(
            state, public_key, peers, build_name.rstrip(b"\0").decode(), repair_count, has_foreign_data
        )

    return call


@pytest.fixture
def flash(storage):
    return storage.flash


@pytest.fixture
def paired(call):
    call("open")
    call("add", ALICE)
    return call("add", BOB)


def encode_record(magic, body, version=1):
    """Return a sector's words, in the layout of docs/storage.md."""
    data = magic + struct.pack("<HH", version, len(body) // 4) + body
    return list(struct.unpack("<128I", (data + struct.pack("<I", zlib.crc32(data))).ljust(512, b"\xff")))


def encode_identity(public_key, curve=b"X25519", partition=b"dedicated", version=2):
    return encode_record(b"ECID", struct.pack("16s16s", curve, partition) + public_key, version)


def write_sectors(flash, sectors, words):
    for sector in sectors:
        flash.sectors[sector] = [*words, *[BLANK] * (MODELLED_WORDS - len(words))]


def derive_public_key(private_key):
    return X25519PrivateKey.from_private_bytes(private_key).public_key().public_bytes_raw()


def get_records(flash, sectors=range(6)):
    """Return the contents of `sectors` without their flags."""
    return [flash.sectors[sector][:RECORD_WORDS] for sector in sectors]


def downgrade(flash, report):
    """Make `flash` hold the node of `report` as format version 1 stored it."""
    write_sectors(flash, IDENTITY, encode_identity(report.public_key, version=1))
    write_sectors(flash, PEERS, encode_record(b"ECPR", b"".join(report.peers)))
    write_sectors(flash, KEY[1:], [])


def assert_open_fails_without_writes(call, storage, state):
    write_count = storage.flash.write_count
    report = call("open")
    assert (report.state, report.public_key, report.peers) == (state, bytes(32), [])
    assert call("add", CAROL).state == call("remove", ALICE).state == state
    assert storage.flash.write_count == write_count and not storage.slots
    return report


def test_records_match_documented_layout(flash, paired):
    public_key = derive_public_key(flash.key)
    assert paired == Report(OK, public_key, [ALICE, BOB], "", 0)
    assert get_records(flash, IDENTITY) == 2 * [encode_identity(public_key)]
    assert get_records(flash, PEERS) == 2 * [encode_record(b"ECPR", ALICE + BOB)]
    assert flash.read_key(1) == flash.read_key(0)


def test_last_removed_peer_leaves_tombstone(call, flash, paired):
    call("remove", ALICE)
    assert call("remove", BOB).peers == call("open").peers == []
    assert get_records(flash, PEERS) == 2 * [encode_record(b"ECPR", BOB + bytes(4))]


def test_boot_and_no_op_changes_write_nothing(call, flash, paired):
    write_count = flash.write_count
    assert call("open") == call("add", BOB) == call("remove", CAROL) == paired
    assert flash.write_count == write_count


def test_peer_list_capacity_and_order(call):
    ids = [bytes([n]) * 16 for n in range(17)]
    call("open")
    assert [call("add", peer).state for peer in ids] == [OK] * 16 + [FULL]
    assert [call("remove", ids[n]).state for n in (15, 7, 0)] == [OK] * 3
    assert call("open").peers == ids[1:7] + ids[8:15]


def test_corrupt_copy_is_restored_from_redundant_copy(call, flash, paired):
    intact = get_records(flash)
    for sector in (*IDENTITY, *PEERS, *KEY):
        for index in range(8 if sector in KEY else 3 + (intact[sector][1] >> 16)):
            flash.sectors[sector][index] ^= 1 << (7 * index + 3) % 32
            assert (report := call("open")) == paired and report.repair_count == 1
            assert get_records(flash) == intact


@pytest.mark.parametrize("sectors", [IDENTITY, PEERS, KEY])
def test_corruption_of_both_copies_needs_reset(call, storage, flash, paired, sectors):
    intact = flash.sectors[sectors[0]]
    words = 8 if sectors == KEY else 3 + (intact[1] >> 16)
    flipped = ([word ^ (i == index) << 9 for i, word in enumerate(intact)] for index in range(words))
    for corrupt_words in (*flipped, [0] * 128, [BLANK] * 128):
        write_sectors(flash, sectors, corrupt_words)
        assert_open_fails_without_writes(call, storage, DAMAGED)
    new_report = call("reset")
    assert (new_report.state, new_report.peers) == (OK, []) and new_report.public_key != paired.public_key
    assert call("open") == new_report


@pytest.mark.parametrize(
    "change, state, build_name",
    [
        ({"curve": b"B-233"}, OTHER_CURVE, "B-233 dedicated"),
        ({"curve": b"\x1b[2J" + b"\xff" * 12}, OTHER_CURVE, "?[2J??????????? dedicated"),
        ({"partition": b"point"}, OTHER_PARTITION, "X25519 point"),
        ({"version": 3}, NEWER, " "),
    ],
)
def test_other_builds_identity_is_preserved(call, storage, flash, paired, change, state, build_name):
    write_sectors(flash, IDENTITY, encode_identity(paired.public_key, **change))
    # Corrupt copies are not repaired either.
    write_sectors(flash, [IDENTITY[1], PEERS[0]], [0] * 128)
    assert assert_open_fails_without_writes(call, storage, state).build_name == build_name


def test_newer_peer_record_is_preserved(call, storage, flash, paired):
    write_sectors(flash, PEERS, encode_record(b"ECPR", ALICE, version=2))
    assert_open_fails_without_writes(call, storage, NEWER)


def test_record_sizes_with_valid_checksum(call, storage, flash, paired):
    intact = copy.deepcopy(flash.sectors)
    body = struct.pack("<16I", *intact[0][2:18]) + random.Random(0).randbytes(436)
    for size in range(4, 501, 4):
        for sectors, magic, valid_sizes in (
            (IDENTITY, b"ECID", [64]),
            (PEERS, b"ECPR", [20, *range(0, 257, 16)]),
        ):
            flash.sectors = copy.deepcopy(intact)
            write_sectors(flash, sectors, encode_record(magic, body[:size]))
            assert call("open").state == (OK if size in valid_sizes else DAMAGED)


def test_missing_chip_is_reported(call, storage, flash):
    flash.power_loss_at = 0
    assert_open_fails_without_writes(call, storage, NO_FLASH)


def test_ineffective_write_is_detected(call, flash, paired):
    flash.program = lambda *_: None
    assert call("add", CAROL) == Report(NO_FLASH, paired.public_key, paired.peers, "", 0)
    assert call("open") == paired


def test_entropy_fault_neither_creates_nor_invalidates_key(call, storage):
    storage.noise_fault = True
    assert call("open").state == NO_KEY
    storage.noise_fault = False
    assert call("open").state == OK
    storage.noise_fault = True
    assert_open_fails_without_writes(call, storage, NO_KEY)


def test_migration_adds_second_key_copy(call, flash, paired):
    expected = get_records(flash)
    downgrade(flash, paired)
    assert (report := call("open")) == paired and report.repair_count == 0
    assert get_records(flash) == expected


def test_open_while_locked_reloads_identity(storage, call, flash, paired):
    write_count = flash.write_count
    assert storage.call("open", b"")[0] == OK
    assert storage.slots[IDENTITY_SLOT] == flash.key and flash.write_count == write_count


def write_foreign_word(flash, sector, index):
    if index < MODELLED_WORDS:
        flash.sectors[sector][index] = 0x12345678
    else:
        flash.distant_words.add((sector, index))


@pytest.mark.parametrize("sector", range(6))
def test_foreign_data_blocks_first_boot(call, storage, flash, sector):
    for index in 0, 1, 2, 3, RECORD_WORDS, 1000, BLOCK_WORDS, SECTOR_WORDS - 1:
        write_sectors(flash, range(6), [])
        flash.distant_words.clear()
        write_foreign_word(flash, sector, index)
        assert_open_fails_without_writes(call, storage, FOREIGN_DATA)
    assert call("reset").state == call("add", ALICE).state == OK and not flash.distant_words


@pytest.mark.parametrize("index", [0, 7, 8, SECTOR_WORDS - 1])
def test_foreign_data_blocks_migration_only(call, flash, paired, index):
    downgrade(flash, paired)
    write_foreign_word(flash, KEY[1], index)
    write_count = flash.write_count
    assert call("open") == replace(paired, has_foreign_data=True) and flash.write_count == write_count
    assert call("add", CAROL).state == OK


@pytest.mark.parametrize("sector", range(6))
def test_foreign_data_over_one_copy_is_preserved(call, flash, paired, sector):
    for word_count in (9 if sector in KEY else 2), MODELLED_WORDS:
        rng = random.Random(sector)
        write_sectors(flash, [sector], [rng.getrandbits(32) for _ in range(word_count)])
        expected = list(flash.sectors[sector])
        assert call("open") == replace(paired, has_foreign_data=True)
        assert call("add", CAROL).state == (FOREIGN_DATA if sector in PEERS else OK)
        call("remove", CAROL)
        assert flash.sectors[sector] == expected


@pytest.mark.parametrize("sector", PEERS)
def test_foreign_data_behind_intact_record_is_preserved(call, flash, paired, sector):
    write_foreign_word(flash, sector, 1000)
    assert call("add", CAROL) == replace(paired, state=FOREIGN_DATA, has_foreign_data=True)
    assert flash.distant_words


def test_lab_seals_flash_before_input(lab, node):
    assert lab.is_sealed and not node.is_sealed


def iterate_power_losses(call, flash, *action):
    """Run `action` on the same flash contents with a power loss at each write in turn, and yield."""
    initial_sectors = copy.deepcopy(flash.sectors)
    for number in range(1, 1000):
        flash.sectors = copy.deepcopy(initial_sectors)
        if action[0] != "open":
            call("open")
        flash.power_loss_at = flash.write_count + number
        call(*action)
        has_completed, flash.power_loss_at = flash.is_powered, None
        if has_completed:
            return
        yield


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 20))])
def test_power_loss_at_every_write(call, flash, seed):
    """In half of the runs, the power also fails during the boot that repairs the records."""
    flash.random.seed(seed)

    def recover():
        if flash.random.random() < 0.5:
            flash.power_loss_at = flash.write_count + flash.random.randint(1, 45)
            call("open")
            flash.power_loss_at = None
        report = call("open")
        assert report.state == OK and not report.has_foreign_data and call("open") == report
        # A torn copy may differ in a bit that X25519 ignores.
        assert derive_public_key(flash.read_key(0)) == derive_public_key(flash.read_key(1))
        return report

    counts = []
    count = 0
    for _ in iterate_power_losses(call, flash, "open"):
        assert recover().peers == []
        count += 1
    counts.append(count)

    for action in ("add", ALICE), ("add", BOB), ("remove", ALICE), ("remove", BOB), ("reset",):
        old = call("open")
        outcomes = [recover() for _ in iterate_power_losses(call, flash, *action)]
        new = call("open")
        changed = [outcome for outcome in outcomes if outcome != old]
        if action == ("reset",):
            assert all(
                outcome.public_key != old.public_key and not outcome.peers for outcome in [new, *changed]
            )
        else:
            assert new.public_key == old.public_key and all(outcome == new for outcome in changed)
        assert 0 < len(changed) < len(outcomes)
        counts.append(len(outcomes))

    old = call("add", ALICE)
    for corrupt_sector in None, *KEY, IDENTITY[0], PEERS[1]:
        if corrupt_sector is None:
            downgrade(flash, old)
        else:
            flash.sectors[corrupt_sector][2] ^= 1
        outcomes = [recover() for _ in iterate_power_losses(call, flash, "open")]
        assert all(outcome == old for outcome in outcomes)
        counts.append(len(outcomes))
    assert counts == [85, 19, 27, 19, 21, 85, 54, 11, 11, 43, 19]
