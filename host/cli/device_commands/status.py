"""`eccsoc status`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from ...errors import KeyChanged
from ..options.common import json_option
from ..options.node import NodeTarget, node_options
from ..terminal.output import print_json

if TYPE_CHECKING:
    from ...device.node import Node

_FOREIGN_DATA_WARNING = (
    "NO SECOND COPY: another project's data is in the node's sectors, 0xC00000 to 0xD7FFFF, "
    "and has been left alone"
)
_COUNTER_LABELS = {
    "damaged_frames": "damaged frames",
    "overruns": "UART overruns",
    "retries": "retries",
    "refusals": "refusals",
    "unknown_peers": "  of unknown peers",
    "forgeries": "  of forgeries",
    "replays": "  of replays",
    "flash_repairs": "flash repairs",
    "accelerator_faults": "accelerator faults",
}


@click.command()
@node_options
@json_option
def status(target: NodeTarget, as_json: bool) -> None:
    """Show a device's design, health and errors since reset.

    It requires no pairing, and does not affect the node's session. Its output is therefore not authenticated.

    \b
    Example:
      eccsoc status --port auto
    """
    from ...device.node import AnyAppDevice, Node

    with target.open(AnyAppDevice) as device:
        record = asdict(device.info) | (_read_node_status(device) if device.info.app == Node.app else {})
    if target.expect not in (None, record.get("fingerprint")):
        raise KeyChanged(f"the node's fingerprint is {record.get('fingerprint')}, not {target.expect}")
    if as_json:
        print_json(record)
    else:
        click.echo("\n".join(f"{name:<19} {value}" for name, value in _format_rows(record)))


def _read_node_status(node: "Node") -> dict[str, Any]:
    state = node.state()
    record = asdict(state) | {
        "paired": state.fingerprint in node.pairings.get_nodes(),
        "key_changed": state.fingerprint is not None and node.has_key_changed(state.fingerprint),
    }
    del record["ticket"]
    return record


def _format_rows(record: dict[str, Any]) -> list[tuple[str, str]]:
    is_entropy_healthy = record["noise_healthy"]
    # The self-test cannot run until the DRBG is seeded.
    self_test_failure = "FAILED" if is_entropy_healthy else "not passed"
    rows = [
        ("design", f"{record['design']}, on {record['curve']}"),
        ("partition", record["partition"]),
        ("firmware", f"{record['app']} {record['firmware']}"),
        ("self-test", "passed" if record["self_test_passed"] else self_test_failure),
        ("noise source", "healthy" if is_entropy_healthy else "FAILED, or has given no seed"),
    ]
    if "fingerprint" in record:
        key_changed_warning = "NO: the key differs from that of the node that was paired on this port"
        pairing_state = "open" if record["pairing_open"] else "closed"
        rows += [
            (
                "storage",
                record["storage_fault"] or (_FOREIGN_DATA_WARNING if record["foreign_data"] else "ok"),
            ),
            ("fingerprint", record["fingerprint"] or "none"),
            (
                "known to this host",
                "yes" if record["paired"] else key_changed_warning if record["key_changed"] else "no",
            ),
            ("peers", f"{record['peers']} of {record['most_peers']}; pairing is {pairing_state}"),
            ("up for", f"{record['milliseconds'] / 1000:,.0f} s"),
        ]
        # A node that runs a user's app reports this only inside a session.
        if record["stack_used"]:
            rows.append(("stack", f"{record['stack_used']:,} of {record['stack_size']:,} bytes at most"))
        if record["app_stopped"]:
            rows.append(("app", "STOPPED: it crashes at every start; `eccsoc monitor` shows the cause"))
    return rows + [(name, f"{record[key]:,}") for key, name in _COUNTER_LABELS.items() if key in record]
