"""The real images on the simulated SoC."""

import gc
import select
import tracemalloc

import pytest
import serial

from eccsoc import Lab, Node
from eccsoc.gateware.presets import get_preset
from eccsoc.protocol.frames import Decoder, Frame
from eccsoc.protocol.wire import REPLY_FLAG, MessageType
from eccsoc.soc.simulator.process import Simulator


def test_two_paired_nodes_complete_handshake():
    design = get_preset("x25519")
    with Simulator(design, "node") as first, Simulator(design, "node") as second:
        with Node.open(first.port) as first_node, Node.open(second.port) as second_node:
            for node, peer in (first_node, second_node), (second_node, first_node):
                node.pair().allow(peer.state().fingerprint)
        with (
            serial.Serial(first.port, timeout=0) as first_port,
            serial.Serial(second.port, timeout=0) as second_port,
        ):
            first_port.write(Frame(MessageType.CONNECT, 1).encode())
            decoders, types = {first_port: Decoder(), second_port: Decoder()}, []
            while MessageType.DATA + REPLY_FLAG not in types:
                ready, _, _ = select.select([first_port, second_port], [], [], 60)
                assert ready, f"the wire sent nothing after {types}"
                for port in ready:
                    data = port.read(4096)
                    (second_port if port is first_port else first_port).write(data)
                    types += [frame.type for frame in decoders[port].feed(data)]
        with Node.open(first.port) as first_node, Node.open(second.port) as second_node:
            initiator, responder = first_node.session(), second_node.session()

    steps = [
        message_type + reply
        for message_type in (MessageType.HELLO, MessageType.FINISH, MessageType.DATA)
        for reply in (0, REPLY_FLAG)
    ]
    # On a busy machine the initiator may retransmit a request, and the reply to a retransmitted ALLOW may be
    # late.
    types = [frame_type for frame_type in types if frame_type != MessageType.ALLOW + REPLY_FLAG]
    assert list(dict.fromkeys(types)) == [MessageType.CONNECT + REPLY_FLAG, *steps]
    assert (initiator.role, responder.role) == ("initiator", "responder")
    assert initiator.handshake_hash == responder.handshake_hash
    for session in initiator, responder:
        assert session.exchanges == 1
        assert sum(session.accelerator_cycles) < session.handshake_cycles == sum(session.cpu_cycles)


def test_handshake_cycle_limit():
    with Node.simulated("x25519") as node:
        for run_handshake in node.connect, node.connect, lambda: node.accept().serve(bytes):
            run_handshake()
            session = node.session()
            assert sum(session.accelerator_cycles) < session.handshake_cycles <= 80_000


def test_driver_overhead_cycle_limit():
    with Lab.simulated("x25519") as lab, lab.generate_key() as key:
        peer = key.public_key()
        for _ in range(3):
            key.exchange(peer)
            assert 0 < lab.last_timing.cpu - lab.last_timing.accelerator <= 400


@pytest.mark.parametrize("total_count", [20, pytest.param(1000, marks=pytest.mark.slow)])
def test_repeated_handshakes_use_constant_memory(total_count):
    def run_handshake(handshake_count):
        for _ in range(handshake_count):
            with node.connect() as channel:
                assert channel.request(b"ping") == b"ping"
        gc.collect()
        return node.state().stack_used, tracemalloc.get_traced_memory()[0]

    with Node.simulated("x25519") as node:
        tracemalloc.start()
        try:
            (first_stack, first_memory), (stack, memory) = run_handshake(5), run_handshake(total_count - 5)
        finally:
            tracemalloc.stop()
        assert 0 < first_stack == stack < 2048
        assert memory - first_memory < 8192
        assert node.traffic.round_trips == 4 * total_count + 3
    print(f"stack {stack} bytes; the host's memory grew by {memory - first_memory} bytes")
