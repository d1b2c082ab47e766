"""Key exchange on an elliptic-curve accelerator, simulated or on a board."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .design_file.loader import load_design
    from .device.channel import Channel
    from .device.lab import Key, Lab
    from .device.node import Node
    from .errors import (
        AppCrashed,
        DeviceError,
        Error,
        HandshakeError,
        InvalidKey,
        InvalidPublicKey,
        KeyChanged,
        LinkError,
        NotPaired,
        OutcomeUnknown,
        StoreError,
    )
    from .export.litex_soc import add_accelerator
    from .gateware.errors import DesignError
    from .keys.loaders import design_for_key, read_private_key, read_public_key
    from .protocol.fingerprints import fingerprint
    from .soc.support.errors import BuildError, MissingTool

__all__ = [
    "AppCrashed",
    "BuildError",
    "Channel",
    "DesignError",
    "DeviceError",
    "Error",
    "HandshakeError",
    "InvalidKey",
    "InvalidPublicKey",
    "Key",
    "KeyChanged",
    "Lab",
    "LinkError",
    "MissingTool",
    "Node",
    "NotPaired",
    "OutcomeUnknown",
    "StoreError",
    "add_accelerator",
    "design_for_key",
    "fingerprint",
    "load_design",
    "read_private_key",
    "read_public_key",
]

# Importing any sub-package runs this file, so it loads nothing until a name is accessed.
_MODULES = {
    "BuildError": ".soc.support.errors",
    "Channel": ".device.channel",
    "DesignError": ".gateware.errors",
    "Key": ".device.lab",
    "Lab": ".device.lab",
    "MissingTool": ".soc.support.errors",
    "Node": ".device.node",
    "fingerprint": ".protocol.fingerprints",
    "add_accelerator": ".export.litex_soc",
    "load_design": ".design_file.loader",
    "design_for_key": ".keys.loaders",
    "read_private_key": ".keys.loaders",
    "read_public_key": ".keys.loaders",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES.get(name, ".errors"), __name__), name)
