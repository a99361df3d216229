"""Which actors start deep inside each other."""

from collections.abc import Iterator
from typing import NamedTuple

from physplug.formats.proximity import Bounds, Grid, bounds_of, penetration, placed_pieces
from physplug.model.actors import ActorDef
from physplug.model.materials import Filter
from physplug.model.pieces import Convex
from physplug.model.scene import Scene

# Deep is more than this share of the smaller dynamic actor's size.
_DEEP = 0.2
_MOST_FOUND = 1000
_TESTS_PER_PIECE = 50


class _Solid(NamedTuple):
    actor: int
    filter: Filter
    piece: Convex
    bounds: Bounds


def extent(scene: Scene, actor: ActorDef) -> float:
    """The narrower side of the box around an actor's shapes, in its own frame."""
    upright = actor.replace(rotation=0.0) if actor.rotation else actor
    boxes = [bounds_of(piece) for shape in actor.shapes for piece in placed_pieces(upright, shape)]
    left, bottom, right, top = zip(*boxes, strict=True)
    return float(min(max(right) - min(left), max(top) - min(bottom)))


def deep_overlaps(scene: Scene) -> tuple[dict[tuple[int, int], float], bool]:
    """The depth for each pair of actors, and whether every pair was looked at."""
    solids = list(_solids(scene))
    sizes = {
        i: extent(scene, actor)
        for i, actor in enumerate(scene.actors)
        if actor.kind == "dynamic" and actor.shapes
    }
    jointed = {
        frozenset((entry.first, entry.second))
        for entry in scene.joints
        if not entry.joint.collide and entry.joint.type != "gear"
    }
    grid = Grid[_Solid]()
    for solid in solids:
        grid.add(solid.bounds, solid)
    depths: dict[tuple[int, int], float] = {}
    tests_left = 1_000_000 + _TESTS_PER_PIECE * len(solids)
    for one in solids:
        for other in grid.meeting(one.bounds):
            tests_left -= 1
            pair = min(one.actor, other.actor), max(one.actor, other.actor)
            moving = [sizes[index] for index in pair if index in sizes]
            if one.actor == other.actor or not moving or not one.filter.collides_with(other.filter):
                continue
            deep = max(_DEEP * min(moving), 0.02 * scene.units_per_meter, depths.get(pair, 0.0))
            if _box_overlap(one.bounds, other.bounds) > deep and frozenset(pair) not in jointed:
                depth = penetration(one.piece, other.piece)
                if depth > deep:
                    depths[pair] = depth
        if tests_left < 0 or len(depths) > _MOST_FOUND:
            return depths, False
    return depths, True


def _solids(scene: Scene) -> Iterator[_Solid]:
    for index, actor in enumerate(scene.actors):
        for shape in actor.shapes if actor.enabled else ():
            if not shape.sensor:
                for piece in placed_pieces(actor, shape):
                    yield _Solid(index, shape.filter, piece, bounds_of(piece))


def _box_overlap(a: Bounds, b: Bounds) -> float:
    return min(a.right - b.left, b.right - a.left, a.top - b.bottom, b.top - a.bottom)
