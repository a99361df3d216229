import json

import pytest

from physplug.formats import load
from physplug.model.errors import FileError


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes or JSON data to a file, and gives its path."""

    def write(content, name="scene"):
        if isinstance(content, dict):
            content = json.dumps(content)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    return lambda content, name="scene": load(write(content, name)).replace(folder=None)


@pytest.fixture
def refusal(write):
    """The message that a file is refused with, after the file's name."""

    def refusal(content, name="scene"):
        path = write(content, name)
        with pytest.raises(FileError) as caught:
            load(path)
        assert str(caught.value).startswith(f"{path}: ")
        return str(caught.value).removeprefix(f"{path}: ")

    return refusal
