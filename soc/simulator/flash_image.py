"""The file that stores the simulated flash chip's contents between runs."""

import fcntl
import os
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from ...gateware.secure_flash.partition_table import FLASH_BYTES
from ..support.atomic_write import write_atomically
from ..support.errors import BuildError

IMAGE_FILE_NAME = "flash.bin"
#: A simulator whose parent was killed keeps its lock until it next polls the parent's process ID.
_LOCK_ATTEMPT_COUNT, _LOCK_RETRY_INTERVAL_S = 20, 0.05


def open_image(state_directory: Path) -> BinaryIO:
    """Open or create the image in `state_directory`. It stays locked while any process has it open."""
    path = state_directory.expanduser() / IMAGE_FILE_NAME
    with ExitStack() as on_error:
        try:
            if not path.exists():
                _create_blank_image(path)
            image = on_error.enter_context(path.open("r+b"))
            _lock_image(image)
        except BlockingIOError:
            raise BuildError(f"another simulator is using the state directory {state_directory}") from None
        except FileExistsError:
            raise BuildError(f"cannot store the state in {state_directory}: it is not a directory") from None
        except OSError as error:
            raise BuildError(f"cannot store the state in {path}: {error.strerror}") from error
        # Padding a truncated file with blank bytes would silently replace the identity.
        if (size := os.fstat(image.fileno()).st_size) != FLASH_BYTES:
            raise BuildError(
                f"{path} is corrupt: it has {size:,} bytes, and the flash chip has {FLASH_BYTES:,}; "
                "restore it, or delete it to create a new node"
            )
        on_error.pop_all()
    return image


def _lock_image(image: BinaryIO) -> None:
    for _ in range(_LOCK_ATTEMPT_COUNT):
        with suppress(BlockingIOError):
            return fcntl.flock(image, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(_LOCK_RETRY_INTERVAL_S)
    raise BlockingIOError


def _create_blank_image(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The image will hold a private key. Another simulator may have created it in the meantime.
    with suppress(FileExistsError):
        write_atomically(path, b"\xff" * FLASH_BYTES, is_secret=True, overwrite=False)
