"""Lift by submerged area or volume.

A shape's surface, as edges or triangles, is clipped to the fluid. The integrals over it are chosen
so that the cut itself adds nothing, and need not be found.
"""

import math
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from physplug.driver.specs import Flags, Floats
from physplug.geometry.space import Space
from physplug.model.affectors import Buoyancy
from physplug.runtime.affectors.field import BodyRows, Field
from physplug.runtime.objects.zones import LiveZone
from physplug.runtime.state.columns import Columns, squares


class Hulls:
    """The solid shapes of the dynamic actors, about their centres of mass."""

    def __init__(self, space: Space, columns: Columns) -> None:
        n, d = columns.dynamic, space.dimensions
        surface = lru_cache(maxsize=None)(space.surface)
        parts, owners = [np.empty((0, d, d))], [np.empty(0, np.intp)]
        for row, actor in enumerate(columns.actors[:n]):
            for shape in actor._shapes:
                if not shape._record.spec.sensor:
                    parts.append(surface(shape.geometry) - actor._record.spec.center)
                    owners.append(np.full(len(parts[-1]), row))
        self.faces, owned_by = np.concatenate(parts), np.concatenate(owners)
        self._counts = np.bincount(owned_by, minlength=n)
        self._ends = np.cumsum(self._counts)
        self.volumes, moments = _summed(self.faces, owned_by, n)
        self.centroids = moments / np.maximum(self.volumes, 1e-300)[:, None]
        self.reach = np.zeros(n)
        np.maximum.at(self.reach, owned_by, np.linalg.norm(self.faces, axis=2).max(axis=1))
        self.lopsided = np.sqrt(squares(self.centroids)) > 1e-9 * self.reach
        self.any_lopsided = bool(self.lopsided.any())
        inertias = np.array([actor._record.spec.inertia for actor in columns.actors[:n]])
        self.inertias = inertias if d == 2 else np.linalg.eigvalsh(inertias)[:, 0]

    def faces_of(self, rows: Any) -> tuple[Floats, Any]:
        """The faces of some actors, and for each face its actor's place in `rows`."""
        counts = self._counts[rows]
        owners = np.arange(len(rows)).repeat(counts)
        chosen = np.arange(len(owners)) + (self._ends[rows] - counts.cumsum())[owners]
        return self.faces.take(chosen, axis=0), owners


_hulls: WeakKeyDictionary[Columns, Hulls] = WeakKeyDictionary()


def _summed(faces: Floats, owners: Any, count: int) -> tuple[Floats, Floats]:
    """For each owner, the volume between its faces and the origin, and its first moment."""
    d = faces.shape[2]
    if d == 2:
        volumes = (faces[:, 0, 0] * faces[:, 1, 1] - faces[:, 0, 1] * faces[:, 1, 0]) / 2
    else:
        volumes = np.einsum("ij,ij->i", faces[:, 0], np.cross(faces[:, 1], faces[:, 2])) / 6
    moments = faces.sum(axis=1) * (volumes / (d + 1))[:, None]
    sums = [np.bincount(owners, column, count) for column in (volumes, *moments.T)]
    return sums[0].astype(np.float64), np.stack(sums[1:], axis=1).astype(np.float64)


def _wet_areas(
    edges: Floats, owners: Any, angles: Floats, heights: Floats, up: Floats
) -> tuple[Floats, Floats]:
    """Areas under height 0, and their moments. With y up, those are ∮ x dy and ∮ x²/2 dy."""
    turns = np.exp(1j * (angles + math.atan2(up[0], up[1])))
    ends = np.multiply(edges.view(np.complex128)[..., 0].T, turns[owners], order="C")
    x, y = ends.real, ends.imag + heights[owners]
    wet_y, climb = np.minimum(y, 0.0), y[1] - y[0]
    first, last = x + (wet_y - y) * ((x[1] - x[0]) / np.where(climb, climb, 1.0))
    rise, both = wet_y[1] - wet_y[0], first + last
    areas = np.bincount(owners, both * rise, len(angles)) / 2
    moments = np.bincount(owners, (both * both - first * last) * rise, len(angles))
    return areas, moments[:, None] * np.array((up[1] / 6, -up[0] / 6))


def _wet_volumes(faces: Floats, owners: Any, count: int, up: Floats) -> tuple[Floats, Floats]:
    """Volumes under height 0, and their moments. The origin is in the surface, as is the cut."""
    ends = np.roll(faces, -1, axis=1)
    from_, to = (faces @ up)[..., None], (ends @ up)[..., None]
    crosses = (from_ > 0) != (to > 0)
    cuts = faces + (ends - faces) * (from_ / np.where(crosses, from_ - to, 1.0)) * crosses
    starts, ends = np.where(from_ > 0, cuts, faces), np.where(to > 0, cuts, ends)
    hubs = cuts[np.arange(len(faces)), crosses[..., 0].argmax(axis=1)]
    parts = [np.stack((hubs, starts[:, k], ends[:, k]), axis=1) for k in range(3)]
    return _summed(np.concatenate(parts), np.tile(owners, 3), count)


class Fluid:
    def __init__(self, space: Space, law: Buoyancy) -> None:
        self._space, self._law = space, law
        self._flow = np.array(space.widened(law.flow, "flow"))
        self._density = law.density / space.units_per_meter**space.dimensions
        self._level = np.inf

    def select(self, field: Field, zone: LiveZone | None) -> Flags | None:
        """The rows in the zone. An actor that floats high has its centre above it, and counts."""
        level = self._law.level
        if zone is None:
            self._level = np.inf if level is None else level
            return None
        up = -self._space.vector(field.sim.settings.gravity, "gravity").normalized()
        self._level = zone._top(up) if level is None else level
        above = np.maximum(field.centers @ np.array(up) - min(self._level, zone._top(up)), 0.0)
        sunk = field.centers - np.outer(above * 1.001 + 1e-9, up)
        return zone._holds(field.centers) | zone._holds(sunk)

    def __call__(self, bodies: BodyRows) -> None:
        field, space, rows = bodies.field, self._space, bodies.rows
        columns = field.columns
        hulls = _hulls.get(columns) or _hulls.setdefault(columns, Hulls(space, columns))
        gravity, masses = bodies.gravity, bodies.masses
        up = gravity / -(math.hypot(*gravity.tolist()) or 1.0)
        upright = [(axis, part) for axis, part in enumerate(up.tolist()) if part]
        # Taken half a step ahead: a lift held through the step would feed the bobbing.
        heights = np.full(len(masses), -self._level)
        for axis, part in upright:
            ahead = bodies.velocities[:, axis] * (bodies.dt / 2)
            ahead += bodies.positions[:, axis]
            ahead *= part
            heights += ahead

        under = heights < 0
        volumes = hulls.volumes[rows] * under
        (partly,) = (np.abs(heights) < hulls.reach[rows]).nonzero()
        moments = []
        if len(partly):
            volumes[partly], moment = self._submerged(
                field, hulls, _among(rows, partly), heights[partly], up
            )
            moments.append((partly, moment))
        if hulls.any_lopsided:
            under[partly] = False
            (lopsided,) = (under & hulls.lopsided[rows]).nonzero()
            chosen = _among(rows, lopsided)
            arms = space.rotate_rows(field.rotations[chosen], hulls.centroids[chosen])
            moments.append((lopsided, arms * volumes[lopsided, None]))

        volumes /= masses
        # Drag can stop a body within a step, but never turn it round.
        rates = np.maximum(volumes * -(self._law.drag * self._density), -1 / bodies.dt)
        accelerations = bodies.velocities - self._flow
        accelerations *= rates[:, None]
        for axis, _ in upright:
            accelerations[:, axis] -= volumes * (self._density * gravity[axis])
        rates *= hulls.inertias[rows]
        torques = (bodies.angular_velocities.T * rates).T
        for some, moment in moments:
            torques[some] -= space.cross_rows(moment, self._density * gravity)
        field.add("held", rows, accelerations)
        field.add("torques", rows, torques)

    def _submerged(
        self, field: Field, hulls: Hulls, rows: Any, heights: Floats, up: Floats
    ) -> tuple[Floats, Floats]:
        """Volumes, and moments about some point that is plumb with each centre."""
        faces, owners = hulls.faces_of(rows)
        rotations = field.rotations[rows]
        if self._space.dimensions == 2:
            return _wet_areas(faces, owners, rotations, heights, up)
        faces = self._space.rotate_rows(rotations[owners, None], faces)
        return _wet_volumes(faces + np.outer(heights[owners], up)[:, None], owners, len(rows), up)


def _among(rows: Any, places: Any) -> Any:
    return places if isinstance(rows, slice) else rows[places]
