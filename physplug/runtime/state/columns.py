"""What does not change about the moving actors from step to step, as arrays."""

import operator
from collections.abc import Iterable
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physplug.driver.specs import BodyStates, Floats
from physplug.geometry.space import Space
from physplug.geometry.thickness import inner_balls


class Columns:
    """A row for each enabled dynamic actor, and then for each enabled movable one."""

    def __init__(self, space: Space, actors: Iterable[Any]) -> None:
        self._space = space
        enabled = [actor for actor in actors if actor._record.spec.enabled]
        enabled.sort(key=operator.attrgetter("_record.serial"))
        dynamic = [actor for actor in enabled if actor.kind == "dynamic"]
        self.dynamic = len(dynamic)
        self.actors = dynamic + [actor for actor in enabled if actor.kind == "movable"]
        self.ids = np.array([actor._id for actor in self.actors], np.int32)

    @cached_property
    def serials(self) -> NDArray[np.int64]:
        return np.array([actor._record.serial for actor in self.actors[: self.dynamic]], np.int64)

    @cached_property
    def masses(self) -> Floats:
        return np.array([actor._record.spec.mass for actor in self.actors], np.float64)

    @cached_property
    def gravity_scales(self) -> Floats:
        return np.array([a._record.spec.gravity_scale for a in self.actors[: self.dynamic]])

    @cached_property
    def inner_balls(self) -> list[list[tuple[Any, Any, float]]]:
        """For each dynamic actor, the shape, local centre and radius of a ball in each piece."""
        return [
            [
                (shape, *ball)
                for shape in actor._shapes
                if not shape._record.spec.sensor
                for piece in shape._record.spec.pieces
                for ball in inner_balls(piece)
            ]
            for actor in self.actors[: self.dynamic]
        ]

    @cached_property
    def depths(self) -> Floats:
        """The least of those radii."""
        return np.array([min((b[2] for b in its), default=np.inf) for its in self.inner_balls])

    @cached_property
    def no_torques(self) -> Floats:
        return np.zeros((self.dynamic, *np.shape(self._space.still)))

    @cached_property
    def categories(self) -> NDArray[np.int64]:
        def of(actor: Any) -> int:
            return reduce(operator.or_, (s._record.spec.filter.category for s in actor._shapes), 0)

        return np.array([of(actor) for actor in self.actors], np.int64)

    @cached_property
    def _local_centers(self) -> Floats | None:
        centers = np.array([actor._record.spec.center for actor in self.actors], np.float64)
        return centers if (np.abs(centers) > 1e-12).any() else None

    def centers(self, states: BodyStates) -> Floats:
        """Where the centres of mass are, in column-major order, which numpy sums far faster."""
        centers = states.positions
        if self._local_centers is not None:
            centers = centers + self._space.rotate_rows(states.rotations, self._local_centers)
        return np.asfortranarray(centers)


def squares(rows: Floats) -> Floats:
    """The squared length of each row."""
    total: Floats = np.einsum("ij,ij->i", rows, rows)
    return total
