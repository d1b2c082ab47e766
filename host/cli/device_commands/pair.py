"""`eccsoc pair`."""

from typing import TYPE_CHECKING, Any

import click

from ...errors import NotPaired
from ..options.common import json_option
from ..options.node import FINGERPRINT, NodeTarget, node_options
from ..terminal.output import print_json

if TYPE_CHECKING:
    from ...device.node import Node

#: An action's output: the object for --json, and the lines of text otherwise.
ActionOutput = tuple[dict[str, Any], list[str]]


@click.command()
@node_options
@click.option(
    "--add", is_flag=True, help="Pair an additional node on the port, instead of reporting a changed key."
)
@click.option(
    "--forget", is_flag=True, help="Remove the pairing on both sides, or with only --node on this host."
)
@click.option("--allow", type=FINGERPRINT, help="Add another host or node to the node's peers.")
@click.option("--revoke", type=FINGERPRINT, help="Remove another host from the node's peers.")
@click.option("--list", "list_peers", is_flag=True, help="List the node's peers.")
@json_option
def pair(
    target: NodeTarget,
    add: bool,
    forget: bool,
    allow: str | None,
    revoke: str | None,
    list_peers: bool,
    as_json: bool,
) -> None:
    """Pair this host with a node: each pins the other's key.

    A new node accepts its first pairing. After that, hold BTN0 during this command, or run --allow with this
    host's fingerprint on a paired host. Holding BTN0 and BTN3 together for 10 s is a factory reset: the node
    generates a new identity and removes its peers.

    \b
    Example:
      eccsoc pair --port auto
    """
    if sum(map(bool, (add, forget, allow, revoke, list_peers))) > 1:
        raise click.UsageError("specify only one of --add, --forget, --allow, --revoke and --list")
    if forget and target.expect and target.is_ephemeral:
        record, lines = _unpair_offline(target.expect)
    else:
        if target.is_ephemeral and (add or forget or allow or revoke):
            raise click.UsageError("this option changes a node's pairings, so it requires --port or --state")
        if target.is_ephemeral:
            click.echo("With neither --port nor --state, both identities are ephemeral.", err=True)
        with target.open() as node:
            if forget:
                record, lines = _unpair_node(node, target.expect)
            elif allow or revoke or list_peers:
                record, lines = _manage_peers(node, target.expect, allow, revoke)
            else:
                record, lines = _pair_node(node, target.expect, add)
    if as_json:
        print_json(record)
    else:
        click.echo("\n".join(lines))


def _pair_node(node: "Node", expect: str | None, add: bool) -> ActionOutput:
    from ...protocol.fingerprints import fingerprint

    with node.pair(expect=expect, add=add) as channel:
        host_fingerprint, node_fingerprint = fingerprint(channel.host_key), fingerprint(channel.node_key)
    lines = ["Paired.", f"  host fingerprint  {host_fingerprint}", f"  node fingerprint  {node_fingerprint}"]
    return {"host_fingerprint": host_fingerprint, "node_fingerprint": node_fingerprint}, lines


def _describe_unpairing(node_fingerprint: str, node_forgot_host: bool) -> ActionOutput:
    lines = [f"This host has forgotten the node {node_fingerprint}."]
    if node_forgot_host:
        lines.append("The node has forgotten this host.")
    return {"node_fingerprint": node_fingerprint, "node_forgot_host": node_forgot_host}, lines


def _unpair_node(node: "Node", expect: str | None) -> ActionOutput:
    record, lines = _describe_unpairing(*node.forget(expect=expect))
    state = node.state()
    if state.pairing_open:
        lines.append("The node on the port accepts the next host that pairs.")
    elif record["node_forgot_host"] and not state.peers:
        lines.append("It has no peers now. This host can pair again; any other needs its BTN0 held.")
    return record, lines


def _unpair_offline(node_fingerprint: str) -> ActionOutput:
    """Remove the node with `node_fingerprint` from this host's pairings, without contacting it."""
    from ...device.pairings import StoredPairings

    pairings = StoredPairings()
    if node_fingerprint not in pairings.get_nodes():
        known_nodes = ", ".join(pairings.get_nodes()) or "none"
        raise NotPaired(f"this host is not paired with {node_fingerprint}; its nodes are: {known_nodes}")
    pairings.remove_node(node_fingerprint)
    return _describe_unpairing(node_fingerprint, False)


def _manage_peers(node: "Node", expect: str | None, allow: str | None, revoke: str | None) -> ActionOutput:
    from ...protocol.fingerprints import fingerprint

    with node.connect(expect=expect) as channel:
        host_fingerprint = fingerprint(channel.host_key)
        if revoke == host_fingerprint:
            raise click.ClickException(f"--revoke {revoke} is this host's own fingerprint; use --forget")
        if revoke and revoke not in channel.peers():
            raise click.ClickException(f"the node has no peer {revoke}; --list shows its peers")
        if revoke:
            channel.revoke(revoke)
        if allow:
            channel.allow(allow)
        peers = channel.peers()
    lines = [
        "The node's peers:",
        *(f"  {peer}{'  (this host)' if peer == host_fingerprint else ''}" for peer in peers),
    ]
    return {"host_fingerprint": host_fingerprint, "peers": peers}, lines
