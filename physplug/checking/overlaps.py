"""Which actors start deep inside each other."""

from collections.abc import Mapping
from typing import Any

from physplug.formats.grid import Grid, Solid, shared_width, solids_of
from physplug.geometry.space import Space
from physplug.model.scene import Scene

# Deep is more than this share of the smaller dynamic actor's width, and more than 2 cm.
_DEEP = 0.2
_SHALLOW = 0.02
_MOST_FOUND = 100
_TESTS_PER_SOLID = 200


def deep_overlaps(
    scene: Scene, space: Space, widths: Mapping[int, float]
) -> tuple[dict[tuple[int, int], float], bool]:
    """The depth for pairs of actors, and whether all were looked at. `widths` has the dynamic."""
    solids = [s for s in solids_of(scene.actors, space) if scene.actors[s.actor].enabled]
    jointed = {
        frozenset((entry.first, entry.second))
        for entry in scene.joints
        if not entry.joint.collide and entry.joint.type != "gear"
    }
    grid = Grid(solids)
    depths: dict[tuple[int, int], float] = {}
    tests_left = 1_000_000 + _TESTS_PER_SOLID * len(solids)
    for one in solids:
        for other in grid.meeting(one.bounds):
            tests_left -= 1
            pair = min(one.actor, other.actor), max(one.actor, other.actor)
            if one.actor == other.actor or pair in depths or frozenset(pair) in jointed:
                continue
            moving = [widths[index] for index in pair if index in widths]
            if moving and one.shape.filter.collides_with(other.shape.filter):
                deep = max(_DEEP * min(moving), _SHALLOW * scene.units_per_meter)
                if _is_stuck(space, one, other, deep):
                    depths[pair] = _depth(space, one, other, deep)
            if tests_left < 0 or len(depths) > _MOST_FOUND:
                return depths, False
    return depths, True


def _is_stuck(space: Space, one: Solid, other: Solid, reach: float) -> bool:
    """Whether they overlap, and still do after a move of `reach` along any axis."""
    if shared_width(one.bounds, other.bounds) <= reach:
        return False
    axes = range(space.dimensions)
    moves: Any = [[step * (i == axis) for i in axes] for axis in axes for step in (reach, -reach)]
    return space.overlap(one.piece, other.piece) and all(
        space.overlap(space.placed(one.piece, move, space.identity), other.piece) for move in moves
    )


def _depth(space: Space, one: Solid, other: Solid, stuck: float) -> float:
    """The shortest move along an axis that parts them, to within 1%."""
    free = shared_width(one.bounds, other.bounds)
    while free > 1.002 * stuck:
        middle = (stuck * free) ** 0.5
        stuck, free = (middle, free) if _is_stuck(space, one, other, middle) else (stuck, middle)
    return free
