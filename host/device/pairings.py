"""The host's private keys and its trusted nodes: in memory, or in the user's data directory."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import StoreError
from ..files import decode_text, read_limited
from ..protocol.fingerprints import fingerprint
from ..soc.support.atomic_write import write_atomically

VERSION = 1
#: Seconds to wait for another process to release the store's lock.
LOCK_TIMEOUT = 30
_MAX_FILE_MIB = 16


@dataclass
class _Contents:
    #: The host's private key for each Noise protocol name.
    keys: dict[str, bytes] = field(default_factory=dict, repr=False)
    #: Each paired node's public key, and the location at which it is the most recent node, if any.
    nodes: dict[bytes, str | None] = field(default_factory=dict)


class Pairings:
    """An in-memory pairing store.

    A node is identified by its public key. Its location, which is a port or a state directory, reveals when
    another node, paired or not, has replaced it there.
    """

    def __init__(self) -> None:
        self._contents = _Contents()

    def get_identity(self, protocol: str, generate: Callable[[], bytes]) -> bytes:
        """Return the host's private key for `protocol`. On first use, store the result of `generate`."""
        if key := self._read().keys.get(protocol):
            return key
        with self._modify() as contents:
            return contents.keys.setdefault(protocol, generate())

    def get_nodes(self) -> dict[str, str | None]:
        """Return the location of each paired node, by fingerprint."""
        return {fingerprint(key): location for key, location in self._read().nodes.items()}

    def find_last_node(self, location: str) -> str | None:
        """Return the fingerprint of the paired node that was last at `location`, or None."""
        return next(
            (node for node, last_location in self.get_nodes().items() if last_location == location), None
        )

    def is_trusted(self, key: bytes) -> bool:
        return key in self._read().nodes

    def pin(self, key: bytes, location: str) -> None:
        """Trust the node with the public key `key`, and record that it is at `location`."""
        with self._modify() as contents:
            _assign_location(contents, key, location)

    def record_location(self, key: bytes, location: str) -> None:
        """Record that the node with `key` is at `location`, unless its pairing has been removed."""
        if self._read().nodes.get(key, location) != location:
            with self._modify() as contents:
                if key in contents.nodes:
                    _assign_location(contents, key, location)

    def remove_node(self, node: str) -> None:
        """Remove the pairing with the node whose fingerprint is `node`."""
        with self._modify() as contents:
            contents.nodes = {
                key: location for key, location in contents.nodes.items() if fingerprint(key) != node
            }

    def _read(self) -> _Contents:
        return self._contents

    @contextmanager
    def _modify(self) -> Iterator[_Contents]:
        yield self._contents


def _assign_location(contents: _Contents, key: bytes, location: str) -> None:
    contents.nodes = {
        other_key: None if last_location == location else last_location
        for other_key, last_location in contents.nodes.items()
    }
    contents.nodes[key] = location


class StoredPairings(Pairings):
    """The store in pairings.json, in `home`, or else in ECCSOC_HOME, or else in the user's data directory."""

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        from platformdirs import user_data_dir

        directory = home or os.environ.get("ECCSOC_HOME") or user_data_dir("eccsoc", appauthor=False)
        self.path = Path(directory).expanduser().absolute() / "pairings.json"

    def _read(self) -> _Contents:
        try:
            document = json.loads(decode_text(read_limited(self.path, _MAX_FILE_MIB)))
            if type(document["version"]) is not int:
                raise ValueError
            if document["version"] != VERSION:
                raise StoreError(
                    f"{self.path} has version {document['version']!r}, and this eccsoc reads {VERSION}; "
                    "upgrade eccsoc"
                )
            keys = {protocol: bytes.fromhex(key) for protocol, key in document["keys"].items()}
            nodes = {bytes.fromhex(node["key"]): node["place"] for node in document["nodes"]}
            if not all(keys.values()) or not all(
                isinstance(location, str | None) for location in nodes.values()
            ):
                raise ValueError
            return _Contents(keys, nodes)
        except FileNotFoundError:
            return _Contents()
        except OSError as error:
            raise StoreError(f"cannot read {self.path}: {error.strerror}") from None
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise StoreError(
                f"{self.path} is corrupt, and was not modified. It holds this host's key and pairings: "
                "restore it from a backup, or move it away and pair again"
            ) from None

    @contextmanager
    def _modify(self) -> Iterator[_Contents]:
        from filelock import FileLock, Timeout

        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock"), timeout=LOCK_TIMEOUT, mode=0o600):
                contents = self._read()
                yield contents
                self._write(contents)
        except Timeout:
            raise StoreError(f"another process has locked {self.path} for {LOCK_TIMEOUT} s") from None
        except OSError as error:
            raise StoreError(f"cannot write {self.path}: {error.strerror}") from None

    def _write(self, contents: _Contents) -> None:
        document = {
            "version": VERSION,
            "keys": {protocol: key.hex() for protocol, key in contents.keys.items()},
            "nodes": [{"key": key.hex(), "place": location} for key, location in contents.nodes.items()],
        }
        # A node pins this host's key immediately, so a power loss must not undo the write.
        write_atomically(self.path, json.dumps(document, indent=2) + "\n", is_secret=True)
