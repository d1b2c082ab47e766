"""The byte encodings of public keys."""

from enum import Enum
from typing import Literal

#: The first byte of an uncompressed SEC 1 point.
UNCOMPRESSED = b"\x04"


class PointEncoding(Enum):
    """A public key is `prefix` followed by its `coordinates`, each of fixed width and in `byte_order`."""

    RFC_7748 = b"", ("u",), "little"
    SEC_1 = UNCOMPRESSED, ("x", "y"), "big"

    def __init__(
        self, prefix: bytes, coordinates: tuple[str, ...], byte_order: Literal["little", "big"]
    ) -> None:
        self.prefix, self.coordinates, self.byte_order = prefix, coordinates, byte_order
