"""A shape's pieces as the shim's 2D collider takes them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from physplug.plugin import Convex, Path, Piece, Vec2


class Outline(NamedTuple):
    """A convex piece. An edge of a chain also has the directions in which its neighbours leave."""

    vertices: tuple[Vec2, ...]
    radius: float
    skin: float
    before: Vec2 | None = None
    after: Vec2 | None = None


def parts(pieces: Iterable[Piece], skin: float) -> Iterator[Outline]:
    for piece in pieces:
        match piece:
            case Convex(vertices, radius):
                yield Outline(vertices, radius, skin if len(vertices) > 1 else 0.0)
            case Path():
                yield from _edges(piece, skin)


def _edges(path: Path, skin: float) -> Iterator[Outline]:
    edges = path.edges()
    ways = [(end - start).normalized() for start, end in edges]
    for i, edge in enumerate(edges):
        before = -ways[i - 1] if path.closed or i > 0 else None
        after = ways[(i + 1) % len(edges)] if path.closed or i + 1 < len(edges) else None
        yield Outline(edge, path.radius, skin, before, after)
