"""The options of the commands that use a node."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...errors import InvalidKey
from ...gateware.presets import DEFAULT_PRESET
from ...protocol.fingerprints import parse_fingerprint
from ...soc.firmware_build.apps import App
from .common import state_option
from .param_types import AppType
from .target import Target, target_options

if TYPE_CHECKING:
    from ...device.node import Node


class _FingerprintType(click.ParamType):
    name = "fingerprint"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        try:
            return parse_fingerprint(value)
        except InvalidKey as error:
            self.fail(str(error), param, ctx)


FINGERPRINT = _FingerprintType()
expect_option = click.option(
    "--node", "expect", type=FINGERPRINT, help="Reject any node with another fingerprint."
)


@dataclass(frozen=True)
class NodeTarget:
    """The node that a command line specifies."""

    device: Target
    state: Path | None
    app: App | None
    expect: str | None

    @property
    def is_ephemeral(self) -> bool:
        """Whether the node is a simulator whose flash is discarded on exit."""
        return self.device.port is None and self.state is None

    def open(self, node_class: "type[Node] | None" = None) -> "Node":
        """Open the node as an instance of `node_class`, which defaults to `Node`."""
        from ...device.node import Node

        if self.device.port is not None:
            return self.device.open(node_class or Node)
        return (node_class or Node).simulated(
            self.device.design or DEFAULT_PRESET,
            partition=self.device.partition,
            state=self.state,
            app=self.app or Node.app,
        )


def node_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `target_options`, --state, --app and --node to `command`, which receives them as `target`."""

    @target_options
    @state_option
    @click.option(
        "--app",
        type=AppType(),
        metavar="PATH",
        help="A C file or directory to build into the simulated node.",
    )
    @expect_option
    @wraps(command)
    def run_with_node_target(
        target: Target, state: Path | None, app: App | None, expect: str | None, **other_options: Any
    ) -> None:
        if target.port is not None and (state or app):
            raise click.UsageError(
                "--state and --app configure a simulator, so they cannot be combined with --port"
            )
        command(target=NodeTarget(target, state, app, expect), **other_options)

    return run_with_node_target
