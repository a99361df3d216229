"""What a plugin supplies to add a format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from physplug.model.scene import Scene


@dataclass(frozen=True, kw_only=True)
class SceneFormat:
    """A kind of scene file. It may be one that is only read, or only written."""

    name: str
    """What `convert --to` and `save(format=...)` call it."""
    extensions: Sequence[str] = ()
    """The endings, such as `.level`, that choose it for writing."""
    recognizes: Callable[[bytes], bool] | None = None
    """Whether a file's content is in this format."""
    read: Callable[[bytes, Path], Scene] | None = None
    """The scene in a file's content. A `ValueError` gives the place and cause of a fault."""
    write: Callable[[Scene], tuple[bytes, list[str]]] | None = None
    """A file's content, and a phrase for each thing that it could not hold."""
