import os

import pytest

from eccsoc.soc.simulator.flash_image import IMAGE_FILE_NAME, open_image
from eccsoc.soc.support.errors import BuildError


def test_new_image_is_blank_and_private(tmp_path):
    directory = tmp_path / "a b" / "node"
    with open_image(directory) as image:
        assert image.read() == b"\xff" * (16 << 20)
    modes = {file.name: file.stat().st_mode & 0o777 for file in directory.iterdir()}
    assert modes == {IMAGE_FILE_NAME: 0o600}


def test_open_image_is_locked(tmp_path):
    with open_image(tmp_path), pytest.raises(BuildError, match="another simulator is using"):
        open_image(tmp_path)
    open_image(tmp_path).close()


@pytest.mark.parametrize("size", [0, 4 << 20, (16 << 20) + 1])
def test_wrong_size_is_rejected_and_kept(tmp_path, size):
    path = tmp_path / IMAGE_FILE_NAME
    path.touch()
    os.truncate(path, size)
    with pytest.raises(BuildError, match=f"is corrupt: it has {size:,} bytes"):
        open_image(tmp_path)
    assert path.stat().st_size == size


@pytest.mark.parametrize(
    "name, cause", [("file", "not a directory"), ("file/below", "Not a directory"), (".", "Is a directory")]
)
def test_invalid_state_directory(tmp_path, name, cause):
    (tmp_path / "file").touch()
    (tmp_path / IMAGE_FILE_NAME).mkdir()
    with pytest.raises(BuildError, match=cause):
        open_image(tmp_path / name)
