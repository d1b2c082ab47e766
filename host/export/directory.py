"""Writes generated files into a directory without overwriting a user's files or edits."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from ..errors import Error
from ..files import read_json
from ..soc.support.atomic_write import write_atomically

#: Records the hash of each generated file, so that a later export or report can tell that it is unmodified.
MANIFEST = ".eccsoc-export.json"
VERSION = 1
MAX_MANIFEST_MIB = 1


def write_directory(directory: Path, files: Mapping[str, str | bytes]) -> None:
    """Write `files`, by relative path, into `directory`. Write none if `check_directory` rejects any."""
    contents = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
    recorded_hashes = check_directory(directory, hashes)
    for name in files:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
    contents[MANIFEST] = json.dumps(
        {"version": VERSION, "sha256": recorded_hashes | hashes}, indent=2
    ).encode()
    for name, data in contents.items():
        write_atomically(directory / name, data)


def check_directory(directory: Path, hashes: Mapping[str, str]) -> dict[str, str]:
    """Return the hashes in the manifest of `directory`, by relative path.

    Raise `Error` if a file named in `hashes` exists, and has neither that hash nor its recorded one.
    """
    recorded_hashes = _read_manifest(directory / MANIFEST)
    # A file that already has its new contents is accepted, so an interrupted export can be repeated.
    conflicts = [
        name
        for name in hashes
        if os.path.lexists(directory / name)
        and _hash_file(directory / name) not in (hashes[name], recorded_hashes.get(name, ""))
    ]
    if conflicts:
        raise Error(
            f"nothing was written: {directory} has files that eccsoc did not write, or that were modified "
            f"since: {', '.join(conflicts)}. Move them, or choose another directory"
        )
    return recorded_hashes


def _hash_file(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_manifest(path: Path) -> dict[str, str]:
    if not os.path.lexists(path):
        return {}
    try:
        manifest = read_json(path, MAX_MANIFEST_MIB)
        if manifest["version"] == VERSION:
            return {name: str(value) for name, value in manifest["sha256"].items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise Error(
        f"nothing was written: {path} is not a manifest of version {VERSION}; "
        "move it, or choose another directory"
    )
