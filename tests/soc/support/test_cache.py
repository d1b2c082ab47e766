import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import pytest

from eccsoc.soc.support.cache import MANIFEST_SUFFIX, build_cached, compute_files_digest, list_source_files
from eccsoc.soc.support.errors import BuildError
from eccsoc.soc.support.progress import use_reporter


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("ECCSOC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def write_output(directory):
    (directory / "output").write_text("complete")


def build_example(*inputs, build=write_output):
    return build_cached("example", "Building", inputs, build)


def test_hit_neither_builds_nor_reports(cache_directory):
    steps = []
    with use_reporter(lambda description: nullcontext(steps.append(description))):
        directory = build_example(1)
        assert build_example(1, build=pytest.fail) == directory
    assert steps == ["Building"]
    assert directory.parent == cache_directory / "example"
    assert (directory / "output").read_text() == "complete"


def test_key_delimits_inputs():
    assert len({build_example(1, 23), build_example(12, 3), build_example(123), build_example("123")}) == 4


def test_directory_key_covers_names_and_contents(tmp_path):
    sources = tmp_path / "sources"
    (sources / "__pycache__").mkdir(parents=True)
    (sources / "a.c").write_text("one")
    original = build_example(sources)
    (sources / "__pycache__" / "a.pyc").write_text("derived")
    sources = sources.rename(tmp_path / "moved")
    assert build_example(sources) == original
    (sources / "a.c").write_text("two")
    edited = build_example(sources)
    (sources / "a.c").rename(sources / "b.c")
    assert len({original, edited, build_example(sources)}) == 3


def test_tool_upgrade_changes_key(add_program):
    original = build_example(add_program("compiler"))
    assert build_example(add_program("compiler", "echo newer")) != original


def test_concurrent_builds_run_once():
    miss_barrier, builds = threading.Barrier(2, timeout=30), []

    @contextmanager
    def wait_for_other_thread(_):
        miss_barrier.wait()
        yield

    with use_reporter(wait_for_other_thread), ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: build_example(1, build=builds.append), range(2))
    assert first == second
    assert len(builds) == 1


def test_failed_build_keeps_log_until_retry(cache_directory):
    def fail_build(directory):
        (directory / "log").write_text("diagnostics")
        raise BuildError("failed")

    with pytest.raises(BuildError):
        build_example(1, build=fail_build)
    assert len(list(cache_directory.rglob("log"))) == 1
    assert [path.name for path in build_example(1).iterdir()] == ["output"]
    assert not list(cache_directory.rglob("log"))


def test_killed_build_leaves_no_result_or_lock(cache_directory):
    script = """
import signal
from eccsoc.soc.support.cache import build_cached
def kill_build(directory):
    (directory / "output").write_text("partial")
    signal.raise_signal(signal.SIGKILL)
build_cached("example", "Building", [1], kill_build)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    build_example(1)
    assert [path.read_text() for path in cache_directory.rglob("output")] == ["complete"]


@pytest.mark.parametrize("tool_fails", [False, True])
def test_full_disk_discards_build(tool_fails, cache_directory, monkeypatch):
    def fill_disk(directory):
        (directory / "output").write_text("co")
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        if tool_fails:
            raise BuildError("internal error")

    with pytest.raises(BuildError, match=r"disk is full.*eccsoc cache --clear"):
        build_example(1, build=fill_disk)
    assert not list(cache_directory.rglob("output"))


def test_unusable_cache_directory_is_reported(cache_directory):
    cache_directory.write_text("a file")
    with pytest.raises(BuildError, match="ECCSOC_CACHE"):
        build_example(1)


def write_nested_output(directory):
    (directory / "nested").mkdir()
    write_output(directory / "nested")


@pytest.mark.parametrize("corrupt_file", ["output", "manifest"])
@pytest.mark.parametrize("contents", [None, "", "co", "[]", '{"version": 1, "sizes": null}'])
def test_corrupt_entry_is_rebuilt(corrupt_file, contents):
    directory = build_example(1, build=write_nested_output)
    path = directory / "nested/output" if corrupt_file == "output" else directory.with_suffix(MANIFEST_SUFFIX)
    path.unlink()
    if contents is not None:
        path.write_text(contents)
    assert build_example(1) == directory
    assert [path.name for path in directory.iterdir()] == ["output"]
    assert build_example(1, build=pytest.fail) == directory


def test_files_digest_covers_subdirectories(tmp_path):
    def get_digest():
        return compute_files_digest(tmp_path, list_source_files(tmp_path))

    (tmp_path / "nested").mkdir()
    module, digests = tmp_path / "nested" / "a.py", set()
    for text in "one", "two":
        module.write_text(text)
        digests.add(get_digest())
    module.rename(tmp_path / "a.py")
    digests.add(get_digest())
    assert len(digests) == 3
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "__pycache__" / "a.pyc").write_text("derived")
    assert get_digest() in digests
