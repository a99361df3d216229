"""Candidates for queries, for a driver that has no index of its own."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from physplug.geometry.box_tree import BoxTree
from physplug.runtime.state.registry import Registry

_LEAST_STRAYS = 32


class _Boxes:
    def __init__(self, ids: list[int], lower: Any, upper: Any) -> None:
        self._ids, self._tree = np.array(ids), BoxTree(lower, upper) if ids else None

    def search(self, how: Callable[[BoxTree], Any]) -> list[int]:
        return [] if self._tree is None else self._ids[how(self._tree)].tolist()


class ShapeIndex:
    """Static shapes are in a tree that is seldom built anew, and moving ones in one for each step.

    A static shape that has changed is a stray, and is listed apart until there are many.
    """

    def __init__(self, registry: Registry, bounds_of: Callable[[int], tuple[Any, Any]]) -> None:
        self._registry, self._bounds_of = registry, bounds_of
        shapes = registry.shapes
        shapes.changed = set(shapes.driver_ids())
        self._static: dict[int, tuple[Any, Any]] = {}
        self._strays: dict[int, tuple[Any, Any]] = {}
        self._spheres: dict[int, tuple[int, Any, float]] = {}
        """Around each moving shape: its body, the centre in that body's frame, and the radius."""
        self._columns: list[Any] = []
        self._settled = self._stray = self._moving = _Boxes([], None, None)
        self._moment: object = None

    def in_box(self, lower: Any, upper: Any) -> Iterable[int]:
        return self._search(lambda tree: tree.in_box(lower, upper))

    def along(self, start: Any, end: Any) -> Iterable[int]:
        return self._search(lambda tree: tree.along(start, end - start))

    def _search(self, how: Callable[[BoxTree], Any]) -> Iterable[int]:
        sim, static = self._registry.sim, self._static
        if self._registry.shapes.changed:
            self._take_changes()
        if self._moment != (moment := (sim.clock.steps, sim.teleports)):
            self._moving, self._moment = self._boxes_of_movers(), moment
        found = [id_ for id_ in self._settled.search(how) if id_ in static]
        return found + self._stray.search(how) + self._moving.search(how)

    def _take_changes(self) -> None:
        """Run again after an interrupt, it comes to the same."""
        shapes, space = self._registry.shapes, self._registry.sim.space
        for id_ in shapes.changed or ():
            self._static.pop(id_, None)
            self._strays.pop(id_, None)
            self._spheres.pop(id_, None)
            if not ((id_ in shapes or id_ in shapes.parts) and shapes.spec_of(id_).pieces):
                continue
            actor = shapes[id_]._actor
            if actor._record.spec.kind == "static":
                self._static[id_] = self._strays[id_] = self._bounds_of(id_)
            else:
                corners = [c for piece in shapes.spec_of(id_).pieces for c in space.bounds(piece)]
                lower, upper = np.min(corners, axis=0), np.max(corners, axis=0)
                radius = float(np.linalg.norm(upper - lower)) / 2
                self._spheres[id_] = actor._id, (lower + upper) / 2, radius
        if len(self._strays) > _LEAST_STRAYS + len(self._static) ** 0.5 * 4:
            self._settled, self._strays = _boxes_of(self._static), {}
        self._stray = _boxes_of(self._strays)
        self._columns = [np.array(column) for column in zip(*self._spheres.values(), strict=True)]
        self._moment, shapes.changed = None, set()

    def _boxes_of_movers(self) -> _Boxes:
        if not self._columns:
            return _Boxes([], None, None)
        sim, (bodies, centers, radii) = self._registry.sim, self._columns
        distinct, rows = np.unique(bodies, return_inverse=True)
        states = sim.read(distinct.astype(np.int32))
        centers = states.positions[rows] + sim.space.rotate_rows(states.rotations[rows], centers)
        # An engine's rotations have a unit length only in single precision.
        reach = 1.00001 * radii[:, None]
        return _Boxes(list(self._spheres), centers - reach, centers + reach)


def _boxes_of(bounds: dict[int, tuple[Any, Any]]) -> _Boxes:
    corners = np.array(list(bounds.values()))
    return _Boxes(list(bounds), corners[:, 0], corners[:, 1]) if bounds else _Boxes([], None, None)
