"""Replaces standard streams that were closed when the process started, which Python sets to None."""

import errno
import io
import os
import sys
from pathlib import Path


class _ClosedInput(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def readinto(self, buffer: object) -> int:
        raise OSError(errno.EBADF, "standard input is closed")


def replace_closed_streams() -> None:
    """Make reads of a closed standard input raise a clear error, and discard output to a closed stream.

    The null device occupies each free descriptor, so that no serial port or file becomes a standard stream.
    """
    if sys.stdin is None:
        os.open(os.devnull, os.O_RDONLY)
        sys.stdin = io.TextIOWrapper(io.BufferedReader(_ClosedInput()))
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115 (open until the process exits)
