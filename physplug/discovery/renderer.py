"""How the layers below `physplug.render` reach it: it registers itself as an entry point."""

from functools import cache
from importlib import metadata
from typing import Any, Protocol

from physplug.model.errors import StateError


class Renderer(Protocol):
    def draw(self, world: Any, surface: Any, /, **options: Any) -> Any: ...

    def notebook_html(self, subject: Any, /) -> str: ...


@cache
def renderer() -> Renderer:
    for entry in metadata.entry_points(group="physplug.renderer"):
        return entry.load()  # type: ignore[no-any-return]
    raise StateError("No renderer is registered. Install physplug again, with its metadata.")
