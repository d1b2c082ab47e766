"""An app's bugs, on the simulated SoC: each is reported, and none reaches the node's state."""

import random
import re
import struct
from pathlib import Path
from types import SimpleNamespace

import pytest

from eccsoc import AppCrashed, Error, LinkError, Node, NotPaired, OutcomeUnknown
from eccsoc.gateware.presets import get_preset
from eccsoc.protocol.wire import MessageType
from eccsoc.soc.firmware_build import images as firmware
from eccsoc.soc.firmware_build.elf import read_symbols
from eccsoc.soc.simulator import app_monitor
from eccsoc.soc.simulator import process as simulator
from eccsoc.soc.sources import generate_system_sources
from eccsoc.soc.support.tools import RISCV_NM

APP = Path(__file__).parent / "faulty_app.c"
DESIGN = get_preset("x25519")
OTHER_PEER = "11" * 16


def run_case(channel, case, first=0, second=0):
    return channel.request(struct.pack("<c2I", case.encode(), first, second))


def get_marked_line(marker):
    lines = APP.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// line: {marker}"))


def read_addresses(header_name, pattern):
    header = (generate_system_sources(DESIGN) / "generated" / header_name).read_text()
    return {name: int(value, 16) for name, value in re.findall(pattern, header)}


@pytest.fixture
def start_node(tmp_path):
    return lambda: Node.simulated(app=APP, state=tmp_path / "state", home=tmp_path / "home")


@pytest.fixture(scope="module")
def shared_channel():
    with Node.simulated(app=APP) as node, node.connect() as channel:
        yield channel


@pytest.mark.parametrize(
    ("request_arguments", "cause", "marker"),
    [
        (("w", 0), "store to forbidden address 0x00000000", "store"),
        (("w", 0xDEADBEE0, 4), "store to forbidden address 0xdeadbee0", "store"),
        (("r", 0x1000_8000), "load from forbidden address 0x10008000", "load"),
        (("r", 0x1000_0001), "misaligned address 0x10000001", "load"),
        (("j", 0), "jump to forbidden address 0x00000000", "jump"),
        (("j", 0x1000_0000), "jump to forbidden address 0x10000000", "jump"),
        (("s", 0x2000_0000, 4), "node_send of forbidden memory from 0x20000000", "send"),
        (("s", 0xFFFF_FFFE, 4), "node_send of forbidden memory from 0xfffffffe", "send"),
        (("c", 0x2000_0000, 3), "log of forbidden memory from 0x20000000", "call"),
        (("c", 0, 99), "unknown call 0x00000063", "call"),
        (("R", 100), "stack overflow", "recurse"),
        (("O", 4097), "store past the end of reply", "overflow"),
        (("L", 4097), "reply length above 4096: 0x00001001", "length"),
        (("E",), "watchdog timeout after 2 s", "loop"),
        (("A", 0), "abort, exit or failed assertion", None),
        (("T",), "null pointer, division by zero or trap", "trap"),
        (("V",), "illegal instruction 0x30501073", "csr"),
        (("M",), "illegal instruction 0x30200073", "mret"),
    ],
)
def test_fault_raises_cause_and_source_line(shared_channel, request_arguments, cause, marker):
    with pytest.raises(AppCrashed, match=f"crashed in app_request: {cause}, at pc 0x") as raised:
        run_case(shared_channel, *request_arguments)
    assert isinstance(raised.value, OutcomeUnknown)
    if marker:
        assert f"faulty_app.c:{get_marked_line(marker)} in " in str(raised.value)
    assert f"The app crashed in {raised.value.cause}\n" in shared_channel.log()
    # The app has started again.
    assert run_case(shared_channel, "n") == b"1"


@pytest.mark.parametrize(
    "request_arguments", [("O", 4096), ("L", 4096), ("R", 22), ("s", 0, 0), ("s", 0, 4097)]
)
def test_access_at_limit_is_no_fault(shared_channel, request_arguments):
    request_count = int(run_case(shared_channel, "n"))
    run_case(shared_channel, *request_arguments)
    assert int(run_case(shared_channel, "n")) == request_count + 1


def test_fault_wipes_session_and_keeps_log_and_outbox():
    with Node.simulated(app=APP) as node, node.connect() as channel:
        run_case(channel, "n")
        old_hash, old_request = channel.handshake_hash, channel.last_ciphertexts[0]
        with pytest.raises(AppCrashed):
            run_case(channel, "P")
        assert channel.handshake_hash != old_hash
        with pytest.raises(Error, match="not authentic"):
            node._link.request(MessageType.DATA, old_request, 1000)
        assert channel.log().startswith("unfinished line\nThe app crashed in app_request: load from")
        assert channel.receive(timeout=0) == b"queued"
        assert node.board.leds == 0


def test_fault_between_requests_is_logged(caplog):
    with Node.simulated(app=APP) as node, node.connect() as channel:
        for _ in range(4):
            run_case(channel, "K")
            node.board.wait(0.1)
            node.board.press(1)
        assert re.findall(r"crashed in (\w+)", channel.log()) == ["app_tick", "app_press"] * 4
        assert run_case(channel, "n") == b"1"
    assert re.search(r"The app crashed at \S*faulty_app.c:\d+ in app_press", caplog.text)


@pytest.mark.parametrize(("switch", "handler"), [(0, "app_start"), (1, "app_tick")])
def test_app_that_faults_at_every_start_stays_stopped(start_node, switch, handler):
    with start_node() as node:
        node.board.set_switch(switch, True)
        node.board.press(1)
        node.board.wait(1)
        node.board.set_switch(switch, False)
        assert node.state().app_stopped
        channel = node.pair()
        assert re.findall(r"crashed in (\w+)", channel.log())[-3:] == [handler] * 3
        with pytest.raises(AppCrashed, match=f"{handler}: store to .* stays stopped"):
            run_case(channel, "n")


def test_erase_resets_app_variables(start_node):
    with start_node() as node:
        assert run_case(node.pair(), "n") == b"1"
        node.board.press((0, 3), seconds=10.1)
        assert run_case(node.pair(add=True), "n") == b"1"


def test_slow_handler_is_located(caplog, monkeypatch):
    monkeypatch.setattr(app_monitor, "FIRST_REPORT_S", 0)
    with Node.simulated(app=APP) as node, node.connect() as channel:
        assert run_case(channel, "B", 15_000) == b""
        assert node.simulator.app_monitor.is_app_running()
    assert caplog.text.count(f"faulty_app.c:{get_marked_line('busy')} in app_request") == 1


def test_running_handler_extends_link_timeout(connect_device):
    serial_link = connect_device()
    node = serial_link.create_host()
    node._link.app_monitor = SimpleNamespace(is_app_running=lambda: serial_link.monotonic() < 100)
    serial_link.to_node = lambda _: b""
    with pytest.raises(LinkError):
        node.status()
    assert 100 < serial_link.monotonic() < 110


class AccessCampaign:
    """Makes the app access forbidden memory, and checks that each access faults."""

    def __init__(self, channel, image, random_count):
        self._channel, self._random, self._random_count = channel, random.Random(1), random_count
        self._symbols = read_symbols(image.elf)
        listing = map(str.split, RISCV_NM.run("--defined-only", image.elf).splitlines())
        self._variables = [int(address, 16) & ~3 for address, kind, _ in listing if kind in "bd"]
        self._reply, self._request = struct.unpack("<2I", run_case(channel, "b"))
        self._registers = read_addresses("csr.h", r"#define CSR_(\w+)_ADDR \(CSR_BASE \+ (0x\w+)L\)")

    def list_forbidden_addresses(self, is_exhaustive):
        symbols = self._symbols
        bases = read_addresses("mem.h", r"#define (\w+)_BASE (0x\w+)L")
        sizes = read_addresses("mem.h", r"#define (\w+)_SIZE (0x\w+)")
        app_pins = range(self._registers["PINS_CONTROLS_IN"], self._registers["PINS_IRQ_CLEAR"])
        # The request has 9 bytes, and the app may read the complete words of its 16-byte tag.
        request_end = self._request + 24
        addresses = {
            *(bases["CSR"] + offset for offset in self._registers.values() if offset not in app_pins),
            *(bases[name] + offset for name in bases for offset in (-4, sizes[name])),
            *(bases[name] + offset for name in bases.keys() - {"SRAM"} for offset in (0, 4)),
            *(bases[name] + sizes[name] - 4 for name in bases.keys() - {"ROM"}),
            *(symbols["app_code_start"] - 4, symbols["app_ram_end"], bases["CSR"] + app_pins.start - 4),
            *(self._reply - 4, self._reply + 4096, self._request - 4, request_end),
            *self._sample(range(symbols["app_ram_end"], symbols["bss_end"], 4)),
            *self._sample(range(symbols["stack_bottom"], symbols["stack_top"], 4)),
            *self._sample(range(0, 2**32, 4)),
        }
        if is_exhaustive:
            addresses.update(self._variables)
            # Each alias of the app's RAM and pins that differs in one address bit.
            addresses.update(bases["SRAM"] ^ 1 << bit for bit in range(15, 32))
            addresses.update(bases["CSR"] + app_pins.start ^ 1 << bit for bit in range(4, 32))
            for name, header in ("ECC", "ecc"), ("SECURE_FLASH", "secure_flash"), ("ARX", "arx"):
                offsets = read_addresses(f"{header}_registers.h", r"#define (\w+)_OFFSET (0x[0-9a-fA-F]+)")
                assert offsets
                addresses.update(bases[name] + offset for offset in offsets.values())
        app_buffers = {*range(self._reply, self._reply + 4096), *range(self._request, request_end)}
        return sorted({address % 2**32 for address in addresses} - app_buffers)

    def list_accesses(self, is_exhaustive):
        addresses = self.list_forbidden_addresses(is_exhaustive)
        read_only = self._request, self._symbols["app_code_start"], self._symbols["app_code_end"] - 4
        code = range(0, self._symbols["app_code_start"], 4)
        return [
            *((case, address, 4) for address in addresses for case in "rw"),
            *((case, address, 4) for address in self._sample(addresses) for case in "sg"),
            *(("w", address, 4) for address in read_only),
            *(("j", address, 0) for address in (code[-1], *self._sample(code))),
        ]

    def is_fault(self, access):
        try:
            run_case(self._channel, *access)
        except AppCrashed as crash:
            return f" {access[1]:#010x}, " in crash.cause or "past the end of reply" in crash.cause
        return False

    def _sample(self, addresses):
        return self._random.sample(addresses, self._random_count)


@pytest.mark.parametrize(
    ("is_exhaustive", "random_count"), [(False, 2), pytest.param(True, 40, marks=pytest.mark.slow)]
)
def test_forbidden_access_faults_and_changes_nothing(start_node, tmp_path, is_exhaustive, random_count):
    with start_node() as node:
        channel = node.pair()
        channel.allow(OTHER_PEER)
        # The read waits for the last write to the chip.
        expected = node.state().fingerprint, channel.peers(), (tmp_path / "state/flash.bin").read_bytes()
        campaign = AccessCampaign(channel, firmware.build_firmware(DESIGN, APP), random_count)
        accesses = campaign.list_accesses(is_exhaustive)
        if not is_exhaustive:
            accesses = random.Random(1).sample(accesses, 12)
        session_hashes = set()
        for access in accesses:
            assert campaign.is_fault(access), access
            session_hashes.add(channel.handshake_hash)
        # Each fault ends its session, so no key encrypts two messages under one nonce.
        assert len(session_hashes) == len(accesses)
        assert (
            node.state().fingerprint,
            channel.peers(),
            (tmp_path / "state/flash.bin").read_bytes(),
        ) == expected
        node._link.close()
        with Node.open(node.simulator.port, home=tmp_path / "other") as other_host, pytest.raises(NotPaired):
            other_host.pair()


def test_campaign_fails_with_protection_off(monkeypatch, break_source, tmp_path):
    """The supervisor is changed to grant the app the node's RAM."""
    replacements = break_source(
        "supervisor/sandbox.c", "data_end_write((uintptr_t)app_ram_end)", "data_end_write(~0)"
    )
    compile_image = firmware.compile_image
    monkeypatch.setattr(
        firmware,
        "compile_image",
        lambda directory, design, sources: compile_image(
            directory, design, [replacements.get(s, s) for s in sources]
        ),
    )
    # The changed firmware must not be cached under the real one's key.
    build_cached = firmware.build_cached
    monkeypatch.setattr(
        firmware,
        "build_cached",
        lambda kind, text, inputs, build: build_cached(kind, text, [*inputs, *replacements.values()], build),
    )
    image = firmware.build_firmware(DESIGN, APP)
    monkeypatch.setattr(simulator, "build_firmware", lambda *_: image)
    with Node.simulated(app=APP) as node, node.connect() as channel:
        campaign = AccessCampaign(channel, image, random_count=4)
        ram_loads = [
            item
            for item in campaign.list_accesses(False)
            if item[0] == "r" and 0x1000_0000 <= item[1] < 0x1000_7FE0
        ]
        assert ram_loads
        assert not any(map(campaign.is_fault, ram_loads))
