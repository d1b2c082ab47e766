"""Exceptions of the host's key handling, serial link and protocol. Each message names the cause."""

from .gateware.errors import Error as Error


class InvalidKey(Error, ValueError):
    """A key cannot be parsed or used. The message never contains the key."""


class InvalidPublicKey(InvalidKey):
    """A peer's public key has the wrong length, or the accelerator rejected it."""


class InvalidVectorFile(Error, ValueError):
    """A test vector file cannot be read or parsed."""


class LinkError(Error):
    """The serial port is missing, busy or inaccessible, or the device does not respond."""


class PortGone(LinkError):
    """The port cannot be reopened: it was closed, or its simulator has exited."""


class DeviceError(Error):
    """The device rejected the request, or its response shows an unexpected app or design."""


class HandshakeError(Error):
    """A handshake or an encrypted message failed authentication."""


class NotPaired(HandshakeError):
    """The host has no pairing with the node, or the node has none with the host."""


class KeyChanged(HandshakeError):
    """The node's public key differs from the expected key, or from the key paired on this port."""


class OutcomeUnknown(LinkError, HandshakeError):
    """A request was sent and no authentic response arrived. The node executed it once or not at all."""


class AppCrashed(OutcomeUnknown):
    """The node's app faulted, and the node has restarted it. It may have executed part of the request.

    `cause` names the handler, the fault and the program counter. `source_line` is None unless the node is
    from `Node.simulated`. `is_stopped` is true if the app crashes at every start, and so is not restarted.
    """

    def __init__(self, cause: str, source_line: str | None = None, is_stopped: bool = False) -> None:
        super().__init__(cause, source_line, is_stopped)
        self.cause, self.source_line, self.is_stopped = cause, source_line, is_stopped

    def __str__(self) -> str:
        location = f" ({self.source_line})" if self.source_line else ""
        outcome = (
            "It crashes at every start, and stays stopped until the node is reset"
            if self.is_stopped
            else "The node has restarted it"
        )
        return f"the app crashed in {self.cause}{location}. {outcome}"


class StoreError(Error):
    """The file with the host's key and pairings is corrupt, inaccessible or of a newer version."""
