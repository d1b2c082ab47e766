"""Lists and removes the build cache's entries. ECCSOC_CACHE may name a directory with other files in it."""

import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from .cache import MANIFEST_SUFFIX, STAGING_INFIX, compute_digest, get_cache_directory

_KEY_PATTERN = "[0-9a-f]" * len(compute_digest())
#: Release 0.1.0 wrote no manifests. Its builds are of these kinds, and each has an empty lock file.
_KINDS_WITHOUT_MANIFEST = (
    *("accelerator", "annealer", "area", "arx", "bench", "bitstream", "board", "chipdb", "cpu", "firmware"),
    *("meter", "netlist", "probe", "routing", "simulator", "system", "vault"),
)


def list_entries() -> list[Path]:
    """Return the path `CACHE/KIND/KEY` of each build and sweep result that eccsoc has marked as its own."""
    root = get_cache_directory()
    markers = list(root.glob(f"*/{_KEY_PATTERN}{MANIFEST_SUFFIX}"))
    for kind in _KINDS_WITHOUT_MANIFEST:
        markers += (lock for lock in root.glob(f"{kind}/{_KEY_PATTERN}.lock") if not lock.lstat().st_size)
    return sorted({marker.with_name(marker.name.partition(".")[0]) for marker in markers})


def _list_directories(entry: Path) -> list[Path]:
    """Return the finished build of `entry`, if it has one, and its staging directories."""
    return [path for path in (entry, *entry.parent.glob(f"{entry.name}{STAGING_INFIX}*")) if path.is_dir()]


def measure_size(entry: Path) -> int:
    """Return the bytes that `entry` occupies."""
    total = 0
    for root in entry.with_suffix(MANIFEST_SUFFIX), *_list_directories(entry):
        # A staging directory may be renamed or emptied meanwhile.
        with suppress(FileNotFoundError):
            for path in root, *root.rglob("*"):
                total += path.lstat().st_size
    return total


def remove_entry(entry: Path) -> None:
    """Remove `entry`, unless its build is in progress."""
    with suppress(Timeout), FileLock(entry.with_suffix(".lock"), timeout=0):
        for directory in _list_directories(entry):
            shutil.rmtree(directory)
        # Last, so that the remains of an interrupted removal are still marked as eccsoc's.
        entry.with_suffix(MANIFEST_SUFFIX).unlink(missing_ok=True)
