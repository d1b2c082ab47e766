"""The build cache: one directory for each build, named by a digest of its inputs."""

import errno
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from .atomic_write import write_atomically
from .errors import BuildError
from .progress import report_step
from .tools import Tool

#: Part of every key, so that a new layout never reads the directories of an old one.
LAYOUT_VERSION = 1
#: Suffix of the file beside each build that marks it as eccsoc's and records the sizes of its files.
MANIFEST_SUFFIX = ".eccsoc.json"
MANIFEST_VERSION = 1
#: Follows the key in the name of a staging directory. Release 0.1.0 left directories with this infix too.
STAGING_INFIX = ".draft-"
#: With less free space than this, the disk counts as full.
MIN_FREE_BYTES = 1 << 20


def get_cache_directory() -> Path:
    return Path(os.environ.get("ECCSOC_CACHE") or user_cache_path("eccsoc")).expanduser().absolute()


def get_package_versions(*distributions: str) -> list[str]:
    """Return cache inputs that identify the installed Python `distributions`, without importing them."""
    return [f"{name} {version(name)}" for name in distributions]


def build_cached(
    kind: str, description: str, inputs: Iterable[object], build: Callable[[Path], object]
) -> Path:
    """Return the directory that `build` filled for `inputs`. Call `build` only if there is no intact one.

    `kind` names the cache's subdirectory, and `description` is the progress message. `inputs` are hashed as
    in `compute_digest`.

    `build` receives a staging directory that is renamed when it returns, so its output must not contain that
    path. After a failure the staging directory is kept, with its logs, until the next attempt.
    """
    directory = get_cache_directory() / kind / compute_digest(LAYOUT_VERSION, *inputs)
    try:
        if not _is_intact(directory):
            with report_step(description):
                _build_once(directory, build)
    except OSError as error:
        hint = "`eccsoc cache --clear` empties the cache, and ECCSOC_CACHE moves it"
        raise BuildError(f"cannot build in {directory.parent}: {error}; {hint}") from error
    return directory


def compute_digest(*inputs: object) -> str:
    """Hash `inputs`: a `Path` by its contents, a `Tool` by the installed program, and others by `repr`."""
    state = hashlib.sha256()
    for item in inputs:
        for chunk in _serialize_input(item):
            state.update(len(chunk).to_bytes(8) + chunk)
    return state.hexdigest()[:24]


def compute_files_digest(root: Path, files: Iterable[Path]) -> str:
    """Hash the contents of `files` and their paths relative to `root`, independently of their order."""
    return compute_digest(
        *(item for file in sorted(set(files)) for item in (file.relative_to(root).as_posix(), file))
    )


def list_source_files(directory: Path) -> list[Path]:
    """Return all files below `directory`, sorted, except Python's bytecode."""
    return sorted(path for path in directory.rglob("*") if "__pycache__" not in path.parts and path.is_file())


def _serialize_input(item: object) -> Iterator[bytes]:
    if isinstance(item, Tool):
        # An upgrade changes the size or the time, and `stat` is much faster than running `--version`.
        status = item.get_path().stat()
        yield f"{item.name} {status.st_size} {status.st_mtime_ns}".encode()
    elif not isinstance(item, Path):
        yield repr(item).encode()
    elif item.is_dir():
        for path in list_source_files(item):
            yield bytes(path.relative_to(item))
            yield path.read_bytes()
    else:
        yield item.read_bytes()


def _is_intact(directory: Path) -> bool:
    """Return whether every file that the build left in `directory` still has its recorded size."""
    try:
        manifest = json.loads(directory.with_suffix(MANIFEST_SUFFIX).read_bytes())
        return (
            manifest["version"] == MANIFEST_VERSION
            and directory.is_dir()
            and all((directory / name).stat().st_size == size for name, size in manifest["sizes"].items())
        )
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, AttributeError):
        return False


def _write_manifest(directory: Path, sizes: dict[str, int] | None) -> None:
    """Record `sizes` by relative path for the build in `directory`. None marks it as unfinished."""
    manifest = {"version": MANIFEST_VERSION, "sizes": sizes}
    write_atomically(directory.with_suffix(MANIFEST_SUFFIX), json.dumps(manifest))


def _sync_files(directory: Path) -> dict[str, int]:
    """Flush the files in `directory` to disk, so that no power loss zeroes them, and return their sizes."""
    sizes = {}
    for path in filter(Path.is_file, directory.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())
        sizes[path.relative_to(directory).as_posix()] = path.stat().st_size
    return sizes


def _build_once(directory: Path, build: Callable[[Path], object]) -> None:
    """Build `directory` under its lock, unless another process has built it in the meantime."""
    # This import takes longer than a cache hit.
    from filelock import FileLock

    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(directory.with_suffix(".lock")):
        if _is_intact(directory):
            return
        _write_manifest(directory, None)
        if directory.is_dir():
            shutil.rmtree(directory)
        # The compiler of a killed build may still write to its staging directory, so no name is reused.
        prefix = directory.name + STAGING_INFIX
        for stale_directory in directory.parent.glob(f"{prefix}*"):
            shutil.rmtree(stale_directory, ignore_errors=True)
        staging_directory = Path(tempfile.mkdtemp(prefix=prefix, dir=directory.parent))
        try:
            build(staging_directory)
        except (BuildError, OSError):
            _discard_if_disk_full(staging_directory)
            raise
        # Some tools exit with status 0 although their output was truncated.
        _discard_if_disk_full(staging_directory)
        sizes = _sync_files(staging_directory)
        staging_directory.rename(directory)
        _write_manifest(directory, sizes)


def _discard_if_disk_full(staging_directory: Path) -> None:
    if shutil.disk_usage(staging_directory).free < MIN_FREE_BYTES:
        shutil.rmtree(staging_directory)
        raise OSError(errno.ENOSPC, "the disk is full")
