import pytest

from eccsoc import Error
from eccsoc.export.directory import MANIFEST, write_directory

FIRST, SECOND = {"a.v": "one", "driver/b.c": "two"}, {"a.v": "three", "driver/b.c": "four"}


def read_files(directory):
    return {
        str(path.relative_to(directory)): path.read_text() for path in directory.rglob("*") if path.is_file()
    }


def test_write_replaces_only_generated_files(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    write_directory(tmp_path, FIRST)
    write_directory(tmp_path, SECOND)
    files = read_files(tmp_path)
    del files[MANIFEST]
    assert files == SECOND | {"README.md": "mine"}


def test_interrupted_write_is_repeatable(tmp_path):
    write_directory(tmp_path, FIRST)
    (tmp_path / "a.v").write_text(SECOND["a.v"])
    write_directory(tmp_path, SECOND)
    assert SECOND.items() <= read_files(tmp_path).items()


@pytest.mark.parametrize("exported_before", [False, True])
@pytest.mark.parametrize("name", ["driver/b.c", MANIFEST])
@pytest.mark.parametrize("text", ["mine", "[]", '{"version": 2, "sha256": {}}'])
def test_conflicting_file_prevents_all_writes(exported_before, name, text, tmp_path):
    (tmp_path / "driver").mkdir()
    if exported_before:
        write_directory(tmp_path, FIRST)
    (tmp_path / name).write_text(text)
    before = read_files(tmp_path)
    with pytest.raises(Error, match=f"nothing was written.*{name}"):
        write_directory(tmp_path, SECOND)
    assert read_files(tmp_path) == before


def test_symlink_is_not_followed_or_replaced(tmp_path):
    (tmp_path / "a.v").symlink_to("elsewhere")
    with pytest.raises(Error, match=r"a\.v"):
        write_directory(tmp_path, FIRST)
    assert [path.name for path in tmp_path.iterdir()] == ["a.v"]


def test_manifest_keeps_entries_of_earlier_writes(tmp_path):
    write_directory(tmp_path, FIRST)
    write_directory(tmp_path, {"report.md": "five"})
    write_directory(tmp_path, SECOND)
    assert SECOND.items() <= read_files(tmp_path).items()
