"""The complete accelerator with its real core, tested through the bus."""

import random

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from eccsoc.gateware.accelerator import registers as reg
from eccsoc.gateware.bus.registers import WORD_BYTES, get_word_offset, to_words
from eccsoc.gateware.commands.operations import Operation

KEY, OTHER_KEY, PEER = (random.Random(seed).getrandbits(256) for seed in range(3))
ALL_ONES = 2**256 - 1
OFFSETS = range(0, reg.MAP_BYTES, WORD_BYTES)
DRBG_OPERATIONS = [Operation.GENERATE, Operation.LOAD, Operation.PUBLIC_KEY, Operation.ECDH]


def compute_x25519(key, u=9):
    private = X25519PrivateKey.from_private_bytes(key.to_bytes(32, "little"))
    secret = private.exchange(X25519PublicKey.from_public_bytes(u.to_bytes(32, "little")))
    return int.from_bytes(secret, "little")


def load_operands(testbench, key=KEY, peer=PEER):
    testbench.load_key(key)
    testbench.set_peer(peer)
    return testbench


def test_reset_state(boot):
    testbench = boot()
    assert testbench.read(reg.ID) == reg.MAGIC << 16 | reg.VERSION
    assert testbench.read_flags(reg.STATUS) == {"SEEDED"}
    assert (testbench.read_valid_slots(), testbench.read(reg.ERRORS), testbench.read_result()) == (
        set(),
        0,
        0,
    )


@pytest.mark.parametrize("periods", [(10, 10), (125, 97), (100, 137), (317, 100)])
def test_ecdh_matches_cryptography_at_any_clock_ratio(boot, periods):
    testbench = load_operands(boot(periods=periods))
    assert not testbench.run_command(Operation.ECDH)
    assert testbench.read_result() == compute_x25519(KEY, PEER)


def test_slots_are_independent(boot):
    testbench = boot()
    keys = [random.Random(slot).getrandbits(256) for slot in range(4)]
    for slot, key in enumerate(keys):
        testbench.load_key(key, slot)
    assert not testbench.run_command(Operation.WIPE, 2)
    assert testbench.read_valid_slots() == {0, 1, 3}
    assert testbench.run_command(Operation.PUBLIC_KEY, 2) == {"EMPTY_SLOT"}
    for slot in 0, 1, 3:
        assert not testbench.run_command(Operation.PUBLIC_KEY, slot)
        assert testbench.read_result() == compute_x25519(keys[slot])


def test_generate_produces_distinct_usable_keys(boot, generate_samples):
    public_keys = set()
    for testbench in boot(), boot(generate_samples(5003, seed=1)):
        for slot in 1, 1, 3:
            assert not testbench.run_command(Operation.GENERATE, slot)
            public_keys.add(public := testbench.read_result())
            testbench.set_peer(compute_x25519(KEY))
            assert not testbench.run_command(Operation.ECDH, slot)
            assert testbench.read_result() == compute_x25519(KEY, public)
    assert len(public_keys) == 6


def test_ecdh_recovers_after_low_order_point(boot):
    testbench = load_operands(boot(), peer=1)
    assert testbench.run_command(Operation.ECDH) == {"LOW_ORDER"}
    assert testbench.read_result() == 0
    testbench.set_peer(PEER)
    assert not testbench.run_command(Operation.ECDH)
    assert testbench.read_result() == compute_x25519(KEY, PEER)


@pytest.mark.parametrize(
    ("operation", "slot"),
    [
        (0, 0),
        (Operation.COFACTOR_ECDH, 0),
        (Operation.DECOMPRESS, 0),
        (9, 0),
        (0x85, 0),
        (Operation.WIPE, 4),
        (Operation.GENERATE, 0x80),
    ],
)
def test_bad_command_preserves_key(boot, operation, slot):
    testbench = load_operands(boot())
    assert testbench.run_command(operation, slot) == {"BAD_COMMAND"}
    assert not testbench.run_command(Operation.PUBLIC_KEY)
    assert testbench.read_result() == compute_x25519(KEY)


def test_interrupt_follows_done_until_acknowledge(boot):
    testbench = load_operands(boot())
    assert not testbench.get_irq()
    testbench.start_command(Operation.ECDH)
    testbench.write(reg.INTERRUPT, 1)
    assert (testbench.get_busy(), testbench.get_irq()) == (1, 0)
    while testbench.get_busy():
        testbench.run_cycles(1)
    assert testbench.get_irq()
    assert (testbench.read(reg.ERRORS), testbench.read(reg.INTERRUPT)) == (0, 1)
    cycles = testbench.read(reg.CYCLES)
    testbench.write(reg.ACKNOWLEDGE)
    assert (testbench.get_irq(), testbench.read_result(), testbench.read(reg.CYCLES)) == (0, 0, cycles)


def test_cycle_counter_matches_busy_line(boot):
    testbench = load_operands(boot())
    testbench.start_command(Operation.ECDH)
    busy_cycle_count = 0
    for _ in range(20_000):
        busy_cycle_count += testbench.get_busy()
        testbench.run_cycles(1)
    assert busy_cycle_count == testbench.read(reg.CYCLES) > testbench.read(reg.LADDER_CYCLES) > 0


@pytest.mark.parametrize("operation", [*DRBG_OPERATIONS, Operation.WIPE])
def test_cycle_count_is_independent_of_key_point_and_drbg_phase(boot, operation):
    testbench = boot()
    counts = set()
    cases = [(key, peer) for key in (0, 8, ALL_ONES, KEY) for peer in (0, PEER, ALL_ONES)]
    for phase, (key, peer) in enumerate(cases):
        load_operands(testbench, key, peer).run_command(Operation.PUBLIC_KEY)
        testbench.run_cycles(64 + phase)
        testbench.run_command(operation)
        counts.add((testbench.read(reg.CYCLES), testbench.read(reg.LADDER_CYCLES)))
    assert len(counts) == 1


@pytest.mark.parametrize("peer", [PEER, 0], ids=["accepted", "rejected"])
def test_bus_reads_are_independent_of_key(boot, peer):
    """Apart from the final result, every read returns the same word in the same cycle."""

    def record_reads(key):
        testbench = boot()
        observed = []

        def read_all_addresses(first_index=0):
            observed.extend(
                (offset, testbench.read_at(offset), testbench.get_cycle_count())
                for offset in [*OFFSETS[first_index:], *OFFSETS[:first_index]]
            )

        testbench.load_key(key, slot=1, words=7)
        read_all_addresses()
        load_operands(testbench, key, peer)
        read_all_addresses()
        for first_index in range(0, len(OFFSETS), 128):
            testbench.start_command(Operation.ECDH)
            read_all_addresses(first_index)
            testbench.wait_until_done()
        read_all_addresses()
        testbench.write(reg.ACKNOWLEDGE)
        read_all_addresses()
        public = to_words(compute_x25519(key, peer), 8) if peer else []
        parity = reg.PARITY["ODD" if sum(map(int.bit_count, public)) % 2 else "EVEN"].mask
        declared = {(get_word_offset(reg.RESULT, 0, index), word) for index, word in enumerate(public)}
        declared |= {(reg.PARITY.offset, parity)} if peer else set()
        return [
            (offset, "result" if (offset, word) in declared else word, cycle)
            for offset, word, cycle in observed
        ]

    assert record_reads(KEY) == record_reads(OTHER_KEY) == record_reads(ALL_ONES)


@pytest.mark.parametrize("peer", [PEER, 0], ids=["accepted", "rejected"])
def test_result_window_hides_intermediate_values(boot, peer):
    testbench = load_operands(boot(), peer=peer)
    for phase in range(9):
        testbench.start_command(Operation.ECDH)
        testbench.run_cycles(phase)
        observed = set()
        while testbench.get_busy() or not observed:
            observed.add(testbench.read(reg.RESULT))
        assert observed <= {0, compute_x25519(KEY, peer) % 2**32 if peer else 0}


def test_abort_wipes_result_and_preserves_key(boot):
    testbench = load_operands(boot())
    assert not testbench.run_command(Operation.ECDH)
    cycles = testbench.read(reg.CYCLES)
    for delay in 0, 20, 4000, *range(cycles - 60, cycles + 3):
        testbench.start_command(Operation.ECDH)
        testbench.run_cycles(delay)
        assert testbench.run_command(Operation.ABORT, slot=0xFF) == {"ABORTED"}
        assert testbench.read_result() == 0
    assert not testbench.run_command(Operation.ECDH)
    assert testbench.read_result() == compute_x25519(KEY, PEER)


@pytest.mark.parametrize("words", range(8))
def test_partial_load_invalidates_and_wipes_slot(boot, words):
    states = []
    for key in KEY, OTHER_KEY:
        testbench = load_operands(boot(), key)
        testbench.load_key(key, words=words)
        assert (testbench.read_valid_slots(), "LOADING" in testbench.read_flags(reg.STATUS)) == (set(), True)
        assert testbench.run_command(Operation.PUBLIC_KEY) == {"EMPTY_SLOT"}
        for _ in range(8):
            testbench.write(reg.KEY, 1)
        assert testbench.read_flags(reg.ERRORS) == {"EMPTY_SLOT", "STRAY_KEY"}
        assert (testbench.read_valid_slots(), testbench.read_result()) == (set(), 0)
        states.append(testbench.save_state())
    assert states[0] == states[1]


def test_stray_and_partial_writes_are_rejected(boot):
    testbench = load_operands(boot())
    testbench.write(reg.KEY, 1)
    assert testbench.read_flags(reg.ERRORS) == {"STRAY_KEY"}
    testbench.write(reg.ACKNOWLEDGE)
    testbench.write_at(reg.PEER.offset, 1, select=0b0001)
    testbench.write_at(reg.COMMAND.offset, Operation.WIPE, select=0b0011)
    assert testbench.read_flags(reg.ERRORS) == {"PARTIAL_WRITE"}
    assert not testbench.run_command(Operation.ECDH)
    assert testbench.read_result() == compute_x25519(KEY, PEER)


def test_writes_while_busy_are_rejected(boot):
    testbench = load_operands(boot())
    assert not testbench.run_command(Operation.ECDH)
    cycles = testbench.read(reg.CYCLES)
    for first_index in range(0, len(OFFSETS), 512):
        testbench.start_command(Operation.ECDH)
        for offset in OFFSETS[first_index : first_index + 512]:
            testbench.write_at(offset, Operation.WIPE)
        assert testbench.wait_until_done() == {"BUSY_WRITE"}
        assert not testbench.read(reg.ERRORS) & reg.FAILURE_MASK
        assert (testbench.read_result(), testbench.read(reg.CYCLES)) == (compute_x25519(KEY, PEER), cycles)


def test_commands_fail_until_drbg_is_seeded(boot, generate_samples):
    testbench = boot(b"")
    assert not testbench.read_flags(reg.STATUS)
    for operation in DRBG_OPERATIONS:
        assert testbench.run_command(operation) - {"EMPTY_SLOT"} == {"UNSEEDED"}
    assert not testbench.run_command(Operation.WIPE)
    testbench.set_entropy_samples(generate_samples(5003))
    testbench.run_cycles(3100)
    assert not testbench.run_command(Operation.GENERATE)


@pytest.mark.parametrize("fault", ["stuck offset 0", "stuck offset 1", "biased", "alternating", "periodic"])
def test_health_test_failure_blocks_commands(boot, generate_samples, fault):
    bad_samples = {
        "stuck offset 0": b"\0",
        "stuck offset 1": b"\1",
        "biased": generate_samples(5003, one_probability=0.96),
        "alternating": b"\0\1",
        "periodic": generate_samples(61),
    }[fault]
    faulty_from_reset = boot(bad_samples)
    assert faulty_from_reset.read_flags(reg.STATUS) == {"NOISE_FAULT"}
    assert faulty_from_reset.run_command(Operation.GENERATE) == {"NOISE_FAULT", "UNSEEDED"}

    faulty_after_seeding = load_operands(boot())
    faulty_after_seeding.set_entropy_samples(bad_samples)
    faulty_after_seeding.run_cycles(2100)
    faulty_after_seeding.set_entropy_samples(generate_samples(5003))
    for operation in DRBG_OPERATIONS:
        assert faulty_after_seeding.run_command(operation) == {"NOISE_FAULT"}
        assert (faulty_after_seeding.read_result(), faulty_after_seeding.read_valid_slots()) == (0, {0})
    assert not faulty_after_seeding.run_command(Operation.WIPE)
    faulty_after_seeding.reset()
    assert not faulty_after_seeding.run_command(Operation.GENERATE)


def read_samples(testbench):
    return bytes(int(bit) for bit in f"{testbench.read(reg.NOISE):b}"[1:])


def test_sample_register_is_contiguous_after_fault(boot, generate_samples):
    testbench = boot(b"\1")
    testbench.set_entropy_samples(source_samples := generate_samples(5003))
    assert len(read_samples(testbench)) == 31
    captured = b"".join(read_samples(testbench) for _ in range(200))
    assert len(captured) > 1000
    assert captured in source_samples


def test_disclosed_samples_do_not_seed_drbg(boot, generate_samples):
    def generate_key(disclosed):
        testbench = boot(b"")
        testbench.set_entropy_samples(disclosed)
        for _ in range(1000):
            testbench.read(reg.NOISE)
        assert not testbench.read_flags(reg.STATUS)
        testbench.set_entropy_samples(generate_samples(5003))
        testbench.run_cycles(5000)
        assert not testbench.run_command(Operation.GENERATE)
        return testbench.read_result()

    assert generate_key(generate_samples(5003, seed=1)) == generate_key(generate_samples(5003, seed=2))
