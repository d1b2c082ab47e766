"""The `node` app: pairing with it, and a Noise handshake in either role."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Any, Self

from ..errors import HandshakeError, KeyChanged, NotPaired
from ..gateware.design import Design
from ..gateware.presets import DEFAULT_PRESET
from ..protocol.error_replies import SessionInUse, create_error
from ..protocol.fingerprints import fingerprint, parse_fingerprint
from ..protocol.handshake import NoiseSession, generate_identity
from ..protocol.link import Link
from ..protocol.payloads import Session, State
from ..protocol.port import AUTO, get_port_location
from ..protocol.wire import ErrorCode, Intent, MessageType
from .base import Device
from .channel import Channel
from .endpoint import DeliveryState
from .pairings import Pairings, StoredPairings
from .responder import Responder

#: A handshake that another one displaced, or that a reset interrupted, is retried with the node's ticket.
_MAX_HANDSHAKE_ATTEMPTS = 3


class OtherPairedNode(KeyChanged):
    """A paired node has responded on the port of another paired node."""


class Node(Device):
    """A device with the `node` app. It has one session, so each handshake closes the previous channel."""

    app = "node"

    def __init__(self, link: Link) -> None:
        super().__init__(link)
        #: This host's key and the nodes that it trusts.
        self.pairings = Pairings()
        self._location = link.port_name
        #: Whether the next `connect` also pairs, as it does for a simulator without persistent flash.
        self._pairs_automatically = False
        self._endpoint: Channel | Responder | None = None
        #: By the node's fingerprint.
        self._delivery_states: defaultdict[str, DeliveryState] = defaultdict(DeliveryState)

    @classmethod
    def open(
        cls, port: str | os.PathLike[str] = AUTO, *, home: str | Path | None = None, **options: Any
    ) -> Self:
        """As `Device.open`. `home` is the directory of the pairing store, and overrides ECCSOC_HOME."""
        node = super().open(port, **options)
        node.pairings, node._location = StoredPairings(home), get_port_location(node._link.port_name)
        return node

    @classmethod
    def simulated(
        cls,
        design: str | Path | Design = DEFAULT_PRESET,
        *,
        state: str | Path | None = None,
        home: str | Path | None = None,
        **options: Any,
    ) -> Self:
        """As `Device.simulated`. With `state` it must be paired, and otherwise it pairs automatically."""
        node = super().simulated(design, state=state, **options)
        if state is None:
            node._pairs_automatically = True
        else:
            node.pairings, node._location = StoredPairings(home), f"state:{Path(state).resolve()}"
        return node

    def pair(self, *, expect: str | None = None, add: bool = False) -> Channel:
        """Pin each side's key on the other, unless both are pinned already, and return a channel.

        `expect` is the fingerprint that the node must have. `add` declares that the node differs from the one
        that was last on this port, so that its key is not reported as changed.
        """
        return self._open_channel(Intent.PAIR, expect, add=add or expect is not None)

    def connect(self, *, expect: str | None = None, guest: bool = False) -> Channel:
        """Initiate a handshake with a paired node, and return a channel.

        `expect` is the fingerprint that the node must have. A `guest` has a temporary key and trusts any
        node. Only a node that has never paired admits it, and only echoes its messages.
        """
        intent = Intent.GUEST if guest else Intent.PAIR if self._pairs_automatically else Intent.PAIRED
        return self._open_channel(intent, expect, add=self._pairs_automatically)

    def accept(self, *, expect: str | None = None) -> Responder:
        """Make a paired node initiate a handshake, and return a responder. The node then sends its greeting.

        `expect` is the fingerprint that the node must have.
        """
        if self._pairs_automatically:
            self.connect(expect=expect)
        noise = self._establish_as_responder(None if expect is None else parse_fingerprint(expect))
        node = fingerprint(noise.peer_key)
        responder = Responder(
            self._link, noise, lambda: self._establish_as_responder(node), self._delivery_states[node]
        )
        self._replace_endpoint(responder)
        return responder

    def close(self) -> None:
        """Close the open channel, if there is one, and the port."""
        try:
            if self._endpoint:
                self._endpoint.close()
        finally:
            super().close()

    def forget(self, *, expect: str | None = None) -> tuple[str, bool]:
        """Remove this host's pairing with the node, or with its predecessor if its key has changed.

        Return that node's fingerprint, and whether the node removed the host too. `expect` is the fingerprint
        that the node must have.
        """
        try:
            with self.connect(expect=expect) as channel:
                channel.revoke(fingerprint(channel.host_key))
            removed_node, is_mutual = fingerprint(channel.node_key), True
        except OtherPairedNode:
            raise
        except (NotPaired, KeyChanged):
            # `connect` has recorded the location of a node that authenticated with a pinned key.
            last_node = self.pairings.find_last_node(self._location)
            if not last_node or (expect is not None and parse_fingerprint(expect) != last_node):
                raise
            removed_node, is_mutual = last_node, False
        self.pairings.remove_node(removed_node)
        return removed_node, is_mutual

    def state(self) -> State:
        """Return the node's unauthenticated report of its identity, peers and rejected requests."""
        return State.parse(self._link.request(MessageType.STATE))

    def session(self) -> Session:
        """Return the node's unauthenticated report of its last handshake, with the cycles of each step."""
        return Session.parse(self._link.request(MessageType.SESSION))

    def has_key_changed(self, node: str) -> bool:
        """Return whether the fingerprint `node` is unknown, although a paired node was last on this port."""
        return (
            node not in self.pairings.get_nodes() and self.pairings.find_last_node(self._location) is not None
        )

    def _get_identity(self) -> bytes:
        protocol = self.info.noise_protocol
        return self.pairings.get_identity(protocol, lambda: generate_identity(protocol))

    def _open_channel(self, intent: Intent, expect: str | None, *, add: bool) -> Channel:
        noise = self._establish_as_initiator(
            intent, None if expect is None else parse_fingerprint(expect), add=add
        )
        # A reconnection never pairs, since its host may have been revoked.
        reconnect_intent = Intent.PAIRED if intent is Intent.PAIR else intent
        node = fingerprint(noise.peer_key)
        channel = Channel(
            self._link,
            noise,
            lambda: self._establish_as_initiator(reconnect_intent, node),
            self._delivery_states[node],
        )
        self._replace_endpoint(channel)
        return channel

    def _replace_endpoint(self, endpoint: Channel | Responder) -> None:
        if self._endpoint:
            self._endpoint.drop_keys()
        self._endpoint = endpoint

    def _establish_as_responder(self, expect: str | None) -> NoiseSession:
        try:
            return self._run_responder_handshake(expect)
        except SessionInUse:
            # CONNECT is not authenticated, so only a handshake that the host initiates ends that session.
            self._establish_as_initiator(Intent.PAIRED, expect)
            return self._run_responder_handshake(expect)

    def _run_responder_handshake(self, expect: str | None) -> NoiseSession:
        noise = NoiseSession(self.info.noise_protocol, self._get_identity(), initiator=False)
        self._link.request(MessageType.CONNECT, nonce=self.state().ticket)
        hello = self._link.accept(MessageType.HELLO)
        noise.read(hello.payload)
        self._link.reply(MessageType.HELLO, hello.nonce, noise.write())
        finish = self._link.accept(MessageType.FINISH)
        intent = noise.read(finish.payload)
        _check_fingerprint(noise.peer_key, expect)
        self._check_trust(noise.peer_key, is_pairing=False, is_expected=expect is not None)
        if intent != Intent.PAIRED.value:
            raise create_error(MessageType.FINISH, ErrorCode.UNKNOWN_PEER, True)
        self._link.reply(MessageType.FINISH, finish.nonce, noise.encrypt(0, b""))
        return noise

    def _establish_as_initiator(
        self, intent: Intent, expect: str | None, *, add: bool = False
    ) -> NoiseSession:
        nonce, attempts_left = self._link.allocate_nonce(), _MAX_HANDSHAKE_ATTEMPTS
        while True:
            try:
                return self._run_initiator_handshake(nonce, intent, expect, add)
            except HandshakeError as error:
                attempts_left -= 1
                if not attempts_left or isinstance(error, NotPaired | KeyChanged):
                    raise
            nonce = self.state().ticket

    def _run_initiator_handshake(
        self, nonce: int, intent: Intent, expect: str | None, add: bool
    ) -> NoiseSession:
        guest = intent is Intent.GUEST
        noise = NoiseSession(
            self.info.noise_protocol, None if guest else self._get_identity(), initiator=True
        )
        noise.read(self._link.request(MessageType.HELLO, noise.write(), nonce))
        # The node's key is checked before the host reveals its own identity.
        _check_fingerprint(noise.peer_key, expect)
        if not (guest or add):
            self._check_trust(
                noise.peer_key, is_pairing=intent is Intent.PAIR, is_expected=expect is not None
            )
        try:
            noise.decrypt(0, self._link.request(MessageType.FINISH, noise.write(intent.value), nonce))
        except NotPaired as error:
            if guest:
                raise
            raise NotPaired(f"{error}. This host's fingerprint is {fingerprint(noise.local_key)}") from None
        if intent is Intent.PAIR:
            self.pairings.pin(noise.peer_key, self._location)
            self._pairs_automatically = False
        return noise

    def _check_trust(self, key: bytes, *, is_pairing: bool, is_expected: bool) -> None:
        """Raise `KeyChanged` or `NotPaired` unless the pairing store accepts `key` at this location.

        `is_pairing` admits an unknown key. `is_expected` means that the caller specified its fingerprint.
        """
        node = fingerprint(key)
        if self.pairings.is_trusted(key):
            last_node = self.pairings.find_last_node(self._location)
            if last_node not in (None, node) and not is_expected:
                raise OtherPairedNode(
                    "another paired node has answered on this port. Nothing was sent.\n"
                    f"  last on this port  {last_node}\n"
                    f"  found now          {node}\n"
                    f"To use it, give `--node {node.replace(' ', '')}` once, or `expect=` in Python."
                )
            self.pairings.record_location(key, self._location)
        elif self.has_key_changed(node):
            raise KeyChanged(
                "the node's key has changed, so another device may be posing as it. Nothing was sent.\n"
                f"  paired with  {self.pairings.find_last_node(self._location)}\n"
                f"  found now    {node}\n"
                "If you reset the node, run `eccsoc pair --forget` and then `eccsoc pair`.\n"
                "If this is a second node on the same port, run `eccsoc pair --add`.\n"
                "Give each of them the same --port or --state."
            )
        elif not is_pairing:
            raise NotPaired(
                f"this host is not paired with the node {node}. If that fingerprint is the one you expect, "
                "run `eccsoc pair` with the same --port or --state, or call `node.pair()`"
            )


def _check_fingerprint(key: bytes, expect: str | None) -> None:
    if expect and fingerprint(key) != expect:
        raise KeyChanged(
            f"the node's fingerprint is {fingerprint(key)}, not {expect}: "
            "it is another node, or its key has changed. Nothing was sent"
        )


class AnyAppDevice(Node):
    """A device that may run `lab` instead, for a caller that checks `info.app` first."""

    app = ""
