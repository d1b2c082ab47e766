import os

import pytest

from eccsoc.soc.support.atomic_write import open_atomically, write_atomically


@pytest.fixture
def path(tmp_path):
    (tmp_path / "output").write_text("previous")
    return tmp_path / "output"


@pytest.mark.parametrize("exception", [KeyboardInterrupt, OSError])
def test_interrupted_write_keeps_previous_file(exception, path):
    with pytest.raises(exception), open_atomically(path) as file:
        file.write(b"partial")
        file.flush()
        assert path.read_text() == "previous"
        raise exception
    assert [file.read_text() for file in path.parent.iterdir()] == ["previous"]


def test_write_keeps_symlink_and_permissions(path):
    path.chmod(0o600)
    (link := path.with_name("link")).symlink_to(path)
    write_atomically(link, "µ")
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (True, "µ".encode(), 0o600)


def test_write_rejects_read_only_file(path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write to any file
    with pytest.raises(PermissionError):
        write_atomically(path, "new")
    assert path.read_text() == "previous"


def test_write_to_fifo(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with os.fdopen(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(fifo, b"new")
        assert reader.read() == b"new"


def test_write_error_names_target(tmp_path):
    with pytest.raises(FileNotFoundError) as raised:
        write_atomically(tmp_path / "missing" / "output", b"")
    assert raised.value.filename == str(tmp_path / "missing" / "output")


def test_secret_write_restricts_permissions(path):
    path.chmod(0o444)
    with open_atomically(path, is_secret=True) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == 0o600
        file.write(b"key")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"key", 0o600)


def test_write_without_overwrite_keeps_existing_file(path):
    with pytest.raises(FileExistsError):
        write_atomically(path, "new", overwrite=False)
    assert [file.read_text() for file in path.parent.iterdir()] == ["previous"]
