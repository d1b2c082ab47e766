"""Writes a file atomically: it holds either its previous contents or all of the new contents."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def open_atomically(path: Path, *, is_secret: bool = False, overwrite: bool = True) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` if the block exits without an exception.

    A symbolic link is followed, an existing file keeps its permissions, and a read-only file is rejected.
    A pipe or a device has no contents to lose, and is written directly.

    `is_secret` is for private keys: the file gets mode 0600 whatever it had before, and its directory is
    flushed, so that a power loss cannot undo the write. If `overwrite` is false and the file exists when the
    block exits, it is kept and `FileExistsError` is raised.
    """
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    keeps_mode = target.exists() and not is_secret
    if keeps_mode and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    temporary_path = target.with_name(f".eccsoc-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary_path, "xb", opener=partial(os.open, mode=0o600 if is_secret else 0o666)) as file:
            if keeps_mode:
                shutil.copymode(target, temporary_path)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            temporary_path.replace(target)
        else:
            target.hardlink_to(temporary_path)
    except OSError as error:
        if str(error.filename) == str(temporary_path):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        if os.path.lexists(temporary_path):
            temporary_path.unlink()
    if is_secret and os.name == "posix":
        _sync_directory(target.parent)


def write_atomically(
    path: Path, contents: str | bytes, *, is_secret: bool = False, overwrite: bool = True
) -> None:
    """Write `contents` to `path`, with the options of `open_atomically`. Text is encoded as UTF-8."""
    with open_atomically(path, is_secret=is_secret, overwrite=overwrite) as file:
        file.write(contents.encode() if isinstance(contents, str) else contents)


def _sync_directory(directory: Path) -> None:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
