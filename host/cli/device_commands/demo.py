"""`eccsoc demo`."""

from typing import TYPE_CHECKING, Any

import click

from ...errors import HandshakeError
from ...protocol.fingerprints import fingerprint
from ..options.common import json_option
from ..options.node import expect_option
from ..options.target import Target, target_options
from ..terminal.output import create_console, print_json, print_table

if TYPE_CHECKING:
    from ...device.node import Node

MESSAGE = "Hello, node!"
#: The sender, the tokens and a description of each Noise XX message.
_HANDSHAKE_MESSAGES = (
    ("host", "e", "a fresh key"),
    ("node", "e, ee, s, es", "a fresh key, encrypted identity"),
    ("host", "s, se", "encrypted identity"),
)
_ARROWS = {"host": "host -> node", "node": "host <- node"}
_COLOURS = {"host": "bold cyan", "node": "bold magenta"}


@click.command()
@target_options
@expect_option
@json_option
def demo(target: Target, expect: str | None, as_json: bool) -> None:
    """Run a handshake with a node, and show every step.

    Boots the SoC, runs Noise XX with it over the UART, and exchanges one encrypted message. The host uses the
    noiseprotocol package; the node computes its own point multiplications. No pairing is changed: a node on
    --port must be paired with this host, or must never have paired.

    \b
    Example:
      eccsoc demo
    """
    from ...device.node import Node

    with target.open(Node) as node:
        # Pairing a real node with an ephemeral host key would lock its owner out.
        guest = target.port is not None and node.state().fingerprint not in node.pairings.get_nodes()
        record = _run_session(node, guest, expect) | {"port": target.port}
    if as_json:
        print_json(record)
    else:
        _print_exchange(record)
        _print_cycles(record)


def _run_session(node: "Node", guest: bool, expect: str | None) -> dict[str, Any]:
    """Run a handshake and one request on `node`, and return the JSON record."""
    with node.connect(expect=expect, guest=guest) as channel:
        reply = channel.request(MESSAGE.encode())
        session = channel.get_statistics().session
    if session.handshake_hash != channel.handshake_hash:
        raise HandshakeError("the node's handshake hash differs from the host's")
    keygen, ee, es, se = session.accelerator_cycles
    steps = zip(
        ["Ephemeral key", "Read message 1", "Write message 2: ee, es", "Read message 3: se"],
        [keygen, 0, ee + es, se],
        session.cpu_cycles,
        strict=True,
    )
    return {
        "design": node.info.design,
        "curve": node.info.curve,
        "partition": node.info.partition,
        "protocol": node.info.noise_protocol,
        "accelerator_mhz": node.info.accelerator_hz / 1e6,
        "cpu_mhz": node.info.cpu_hz / 1e6,
        "handshake": [message.hex() for message in channel.handshake],
        "handshake_hash": channel.handshake_hash.hex(),
        "host_fingerprint": fingerprint(channel.host_key),
        "node_fingerprint": fingerprint(channel.node_key),
        "request": MESSAGE,
        "reply": reply.decode(errors="replace"),
        "ciphertexts": [message.hex() for message in channel.last_ciphertexts],
        "steps": [
            {"name": name, "accelerator_cycles": accelerator_cycles, "cpu_cycles": cpu_cycles}
            for name, accelerator_cycles, cpu_cycles in steps
        ],
        "ecdh_cycles": ee,
        "handshake_cycles": session.handshake_cycles,
        "exchange_cycles": session.exchange_cycles,
    }


def _print_exchange(record: dict[str, Any]) -> None:
    from rich.text import Text

    console = create_console()

    def print_message(number: int, sender: str, title: str, note: str, hex_digits: str) -> None:
        arrow = _ARROWS[sender], _COLOURS[sender]
        console.print(
            Text.assemble(f"{number:>3} ", arrow, f"  {title:<15} {len(hex_digits) // 2} bytes{note}")
        )
        for start in range(0, len(hex_digits), 64):
            console.print(f"      {hex_digits[start : start + 64]}", style="dim")

    location = "simulated in Verilator" if record["port"] is None else f"on port {record['port']}"
    hardware = f"the {record['design']} accelerator"
    if record["partition"] != "dedicated":
        hardware = f"the {record['partition']} partition of {record['design']}"
    console.print(f"Node: a RISC-V CPU and {hardware}, {location}.")
    console.print("Host: the noiseprotocol package, over the node's UART.")
    console.print(f"\nHandshake: {record['protocol']}", style="bold")
    for number, (sender, tokens, description) in enumerate(_HANDSHAKE_MESSAGES, 1):
        print_message(number, sender, tokens, f": {description}", record["handshake"][number - 1])
    console.print("\nEach side has proved its key, and their handshake hashes agree", style="bold green")
    console.print(f"  host fingerprint  {record['host_fingerprint']}")
    console.print(f"  node fingerprint  {record['node_fingerprint']}")
    console.print("\nAn encrypted message, and the node's reply", style="bold")
    print_message(4, "host", repr(record["request"]), "", record["ciphertexts"][0])
    print_message(5, "node", repr(record["reply"]), "", record["ciphertexts"][1])
    console.print("\nWhat it cost the node", style="bold")


def _print_cycles(record: dict[str, Any]) -> None:
    accelerator_mhz, cpu_mhz = record["accelerator_mhz"], record["cpu_mhz"]

    def create_row(name: str, accelerator_cycles: int, cpu_cycles: int) -> list[object]:
        return [
            name,
            accelerator_cycles or None,
            accelerator_cycles / accelerator_mhz or None,
            cpu_cycles,
            cpu_cycles / cpu_mhz,
        ]

    rows = [create_row(*step.values()) for step in record["steps"]]
    accelerator_total = sum(step["accelerator_cycles"] for step in record["steps"])
    rows.append(create_row("Whole handshake", accelerator_total, record["handshake_cycles"]))
    rows.append(create_row("Encrypted exchange", 0, record["exchange_cycles"]))
    headings = [
        "Step",
        "Accelerator\ncycles",
        f"µs at\n{accelerator_mhz:g} MHz",
        "CPU\ncycles",
        f"µs at\n{cpu_mhz:g} MHz",
    ]
    print_table(headings, rows, indent=2)
    console = create_console()
    subject, cycles, mhz = f"One {record['curve']} exchange", record["ecdh_cycles"], accelerator_mhz
    if record["partition"] != "dedicated":
        # The CPU computes part of each exchange, and only the handshake's count includes that part.
        subject, cycles, mhz = "The handshake", record["handshake_cycles"], cpu_mhz
    console.print(
        f"\n{subject} takes {cycles:,} cycles: {cycles / mhz:,.1f} µs at {mhz:g} MHz.", style="bold"
    )
    source = "counted by the simulated RTL" if record["port"] is None else "the device's own counts"
    console.print(f"Cycles are {source}; times assume the design's clocks.", style="dim")
    console.print("CPU cycles include waiting for the accelerator, but not for the wire.", style="dim")
