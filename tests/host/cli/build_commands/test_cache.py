import json

import pytest
from click.testing import CliRunner

from eccsoc.cli import main
from eccsoc.soc.support.cache import MANIFEST_SUFFIX, build_cached, compute_digest
from eccsoc.soc.support.errors import BuildError


@pytest.fixture(autouse=True)
def cache_root(tmp_path, monkeypatch):
    monkeypatch.setenv("ECCSOC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def run_cache_command(*options):
    return json.loads(CliRunner().invoke(main, ["cache", "--json", *options], catch_exceptions=False).output)


def write_output(directory):
    (directory / "output").write_bytes(bytes(100_000))


def write_output_and_fail(directory):
    write_output(directory)
    raise BuildError("no")


def test_size_and_clear_cover_only_cache_entries(cache_root):
    assert run_cache_command("--clear") == {"folder": str(cache_root), "bytes": 0, "kinds": {}}
    build_cached("artifact", "Building", [1], write_output)
    with pytest.raises(BuildError):
        build_cached("artifact", "Building", [2], write_output_and_fail)
    (cache_root / "sweep").mkdir()
    (cache_root / "sweep" / f"{compute_digest(3)}{MANIFEST_SUFFIX}").write_text("{}")
    (foreign_file := cache_root / "artifact" / "notes.json").write_text("mine")
    assert run_cache_command()["kinds"] == {"artifact": pytest.approx(200_000, rel=0.1), "sweep": 2}
    assert run_cache_command("--clear")["bytes"] == 0
    assert [path for path in cache_root.rglob("*") if path.is_file() and path.suffix != ".lock"] == [
        foreign_file
    ]


def test_clear_keeps_build_in_progress():
    def build(directory):
        write_output(directory)
        assert run_cache_command("--clear")["bytes"]

    assert (build_cached("artifact", "Building", [1], build) / "output").exists()


@pytest.mark.parametrize("kind", ["uploads", "firmware", "sweep"])
def test_clear_keeps_foreign_files_named_like_entries(kind, cache_root):
    object_id = "507f1f77bcf86cd799439011"
    for name in f"{object_id}/photo.jpg", f"{object_id}.json", f"{object_id}.draft-1/letter.txt":
        (cache_root / kind / name).parent.mkdir(parents=True, exist_ok=True)
        (cache_root / kind / name).write_text("{}")
    before = sorted(cache_root.rglob("*"))
    assert run_cache_command()["bytes"] == run_cache_command("--clear")["bytes"] == 0
    assert sorted(cache_root.rglob("*")) == before


@pytest.mark.parametrize(("kind", "is_removed"), [("firmware", True), ("uploads", False)])
def test_clear_removes_released_entry_without_manifest(kind, is_removed, cache_root):
    directory = build_cached(kind, "Building", [1], write_output)
    directory.with_suffix(MANIFEST_SUFFIX).unlink()
    run_cache_command("--clear")
    assert directory.exists() != is_removed
