"""Which of a scene's shapes are near a point or each other, without an engine."""

import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from physplug.geometry.pieces import Convex, Path
from physplug.geometry.space import Space
from physplug.model.actors import ActorDef, ShapeDef

Bounds: TypeAlias = tuple[Sequence[float], Sequence[float]]


class Solid(NamedTuple):
    """A piece of a shape that is no sensor, in world coordinates."""

    actor: int
    shape: ShapeDef
    piece: Any
    bounds: Bounds


def solids_of(actors: Sequence[ActorDef], space: Space) -> Iterator[Solid]:
    for index, actor in enumerate(actors):
        position = space.widened(actor.position, "position")
        rotation = space.rotation(actor.rotation, "rotation") if actor.rotation else space.identity
        for shape in actor.shapes:
            for whole in () if shape.sensor else space.pieces(shape.geometry):
                is_path = isinstance(whole, Path)
                for part in (
                    [Convex(e, whole.radius) for e in whole.edges()] if is_path else [whole]
                ):
                    piece = space.placed(part, position, rotation)
                    yield Solid(index, shape, piece, space.bounds(piece))


class Grid:
    """Solids of any size, each filed in the cells of the finest level that is as wide as it is."""

    def __init__(self, solids: Sequence[Solid]) -> None:
        self._levels: dict[int, dict[tuple[int, ...], list[Solid]]] = {}
        for solid in solids:
            level = _level(solid.bounds)
            cells = self._levels.setdefault(level, defaultdict(list))
            for cell in _cells(solid.bounds, level):
                cells[cell].append(solid)

    def meeting(self, bounds: Bounds) -> Iterator[Solid]:
        """The solids that meet a box, of those about its size or larger. One may come twice."""
        least = _level(bounds)
        for level, cells in self._levels.items():
            for cell in _cells(bounds, level) if level >= least else ():
                for solid in cells.get(cell, ()):
                    if shared_width(bounds, solid.bounds) >= 0:
                        yield solid


def shared_width(first: Bounds, second: Bounds) -> float:
    """The least move along an axis that parts two boxes."""
    width: float = min(map(operator.sub, (*first[1], *second[1]), (*second[0], *first[0])))
    return width


def _level(bounds: Bounds) -> int:
    lower, upper = bounds
    return math.frexp(max(*map(operator.sub, upper, lower), 1e-3))[1]


def _cells(bounds: Bounds, level: int) -> Iterator[tuple[int, ...]]:
    lower, upper = ([math.floor(math.ldexp(part, -level)) for part in end] for end in bounds)
    return itertools.product(*(range(a, b + 1) for a, b in zip(lower, upper, strict=True)))
