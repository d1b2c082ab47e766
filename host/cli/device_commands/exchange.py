"""`eccsoc pubkey` and `eccsoc ecdh`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from ...design_file.table import find_curve
from ...errors import DeviceError
from ...gateware.presets import DEFAULT_PRESET, get_preset
from ...keys.encoded_key import EncodedKey
from ...keys.writer import PUBLIC_KEY_FORMATS
from ..options.common import json_option
from ..options.param_types import create_completer
from ..options.target import Target, target_options
from ..terminal.output import print_json

if TYPE_CHECKING:
    from ...device.lab import Lab


class _KeyCommand(click.Command):
    """Rejects extra arguments without quoting them as click does, because they may be a private key."""

    allow_extra_args = True

    def invoke(self, ctx: click.Context) -> None:
        if ctx.args:
            ctx.fail("Got an extra argument. Put quotes around a key that contains spaces.")
        super().invoke(ctx)


_key_option = click.option(
    "--key",
    required=True,
    metavar="FILE|HEX",
    shell_complete=create_completer(),
    help="The private key: hex, or a file of hex, base64, PEM, DER or raw bytes. "
    "A file that names its curve selects the preset.",
)


@click.command(cls=_KeyCommand)
@_key_option
@click.option(
    "--format",
    type=click.Choice(PUBLIC_KEY_FORMATS, case_sensitive=False),
    default="hex",
    show_default=True,
    help="The raw key in hex or base64 (as WireGuard's), or SubjectPublicKeyInfo in PEM or DER.",
)
@target_options
@json_option
def pubkey(key: str, format: str, target: Target, as_json: bool) -> None:
    """Compute a public key on the accelerator.

    \b
    Example:
      openssl genpkey -algorithm X25519 -out alice.pem
      eccsoc pubkey --key alice.pem --format pem > alice.pub
      eccsoc pubkey --design b233 --key 1
    """
    if format == "der" and (as_json or sys.stdout.isatty()):
        raise click.UsageError("--format der is binary: redirect the output to a file, and omit --json")
    with _open_lab_with_keys(target, key) as (lab, (private,)), lab.load_key(private) as loaded_key:
        encoded_key = loaded_key.public_bytes(format)
        if as_json:
            _print_record(lab, "public_key", encoded_key.decode().rstrip())
        else:
            click.echo(encoded_key, nl=False)


@click.command(cls=_KeyCommand)
@_key_option
@click.option(
    "--peer",
    required=True,
    metavar="FILE|HEX",
    shell_complete=create_completer(),
    help="The peer's public key, in the same formats.",
)
@click.option("--cofactor", is_flag=True, help="SP 800-56A's cofactor ECDH. It has no effect on X25519.")
@target_options
@json_option
def ecdh(key: str, peer: str, cofactor: bool, target: Target, as_json: bool) -> None:
    """Compute a shared secret on the accelerator.

    \b
    Example:
      eccsoc ecdh --key alice.pem --peer bob.pub
      eccsoc ecdh --key carol.pem --peer dave.pub --cofactor
    """
    with (
        _open_lab_with_keys(target, key, peer) as (lab, (private, public)),
        lab.load_key(private) as loaded_key,
    ):
        secret = loaded_key.exchange(public, cofactor=cofactor).hex()
        if as_json:
            _print_record(lab, "shared_secret", secret)
        else:
            click.echo(secret)


@contextmanager
def _open_lab_with_keys(target: Target, key: str, *peers: str) -> Iterator[tuple["Lab", list[bytes]]]:
    """Open the lab of `target`, and yield it with the decoded private `key` and the public keys `peers`."""
    from ...device.lab import Lab

    encoded_keys = [EncodedKey(key, private=True), *(EncodedKey(peer, private=False) for peer in peers)]
    if target.port is None:
        design = target.design or next(
            filter(None, (encoded_key.design for encoded_key in encoded_keys)), get_preset(DEFAULT_PRESET)
        )
        target = replace(target, design=design)
        # Reject an invalid key before a simulator is built. With --port, the curve is not known yet.
        for encoded_key in encoded_keys:
            encoded_key.decode(design.curve)
    with target.open(Lab) as lab:
        if find_curve(lab.info.curve) is None:
            raise DeviceError(f"the device's curve {lab.info.curve} is unknown to this version of eccsoc")
        yield lab, [encoded_key.decode(lab.info.curve) for encoded_key in encoded_keys]


def _print_record(lab: "Lab", name: str, result: str) -> None:
    print_json({"design": lab.info.design, "curve": lab.info.curve, name: result, "cycles": lab.last_cycles})
