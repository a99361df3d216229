"""Lift by submerged area or volume.

A shape's surface, as edges or triangles, is clipped to the fluid and joined to a point on the
fluid's surface. The cut itself then encloses nothing, so the signed simplices sum to the rest.
"""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from physplug.model.affectors import Buoyancy
from physplug.model.space import Space
from physplug.runtime.bodies import BodyRows, Field
from physplug.runtime.columns import Columns, squares
from physplug.runtime.specs import Flags, Floats

if TYPE_CHECKING:
    from physplug.runtime.zones import LiveZone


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
        self.faces, self.owners = np.concatenate(parts), np.concatenate(owners)
        self.volumes, moments = _summed(self.faces, self.owners, n)
        self.centroids = moments / np.maximum(self.volumes, 1e-300)[:, None]
        self.reach = np.zeros(n)
        np.maximum.at(self.reach, self.owners, np.linalg.norm(self.faces, axis=2).max(axis=1))
        self.lopsided = np.sqrt(squares(self.centroids)) > 1e-9 * self.reach
        inertias = np.array([actor._record.spec.inertia for actor in columns.actors[:n]])
        self.inertias = inertias if d == 2 else np.linalg.eigvalsh(inertias)[:, 0]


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


def _below(faces: Floats, up: Floats) -> list[Floats]:
    """Faces that cover the parts of these at or under height 0."""
    starts = faces[:, :1] if faces.shape[2] == 2 else faces
    ends = np.roll(faces, -1, axis=1)[:, : starts.shape[1]]
    from_, to = (starts @ up)[..., None], (ends @ up)[..., None]
    crosses = (from_ > 0) != (to > 0)
    cuts = starts + (ends - starts) * (from_ / np.where(crosses, from_ - to, 1.0)) * crosses
    starts, ends = np.where(from_ > 0, cuts, starts), np.where(to > 0, cuts, ends)
    if faces.shape[2] == 2:
        return [np.concatenate((starts, ends), axis=1)]
    hubs = cuts[np.arange(len(faces)), crosses[..., 0].argmax(axis=1)]
    return [np.stack((hubs, starts[:, k], ends[:, k]), axis=1) for k in range(3)]


class Fluid:
    def __init__(self, space: Space, law: Buoyancy) -> None:
        self._space, self._law = space, law
        self._flow = space.widened(law.flow, "flow")
        self._density = law.density / space.units_per_meter**space.dimensions
        self._level = np.inf

    def select(self, field: Field, zone: LiveZone | None) -> Flags | None:
        """The rows in the zone. An actor that floats high has its centre above it, and counts."""
        up = -self._space.vector(field.core.settings.gravity, "gravity").normalized()
        level = self._law.level
        self._level = level if level is not None else np.inf if zone is None else zone._top(up)
        if zone is None:
            return None
        above = np.maximum(field.centers @ np.array(up) - min(self._level, zone._top(up)), 0.0)
        sunk = field.centers - np.outer(above * 1.001 + 1e-9, up)
        return zone._holds(field.centers) | zone._holds(sunk)

    def __call__(self, bodies: BodyRows) -> None:
        field, space = bodies.field, self._space
        columns = field.columns
        hulls = columns.hulls = columns.hulls or Hulls(space, columns)
        up = -bodies.gravity / (np.linalg.norm(bodies.gravity) or 1.0)
        # Taken half a step ahead: a lift held through the step would feed the bobbing.
        heights = bodies.positions @ up + bodies.velocities @ (up * bodies.dt / 2) - self._level
        reach = hulls.reach[bodies.rows]
        under = heights <= -reach
        volumes = hulls.volumes[bodies.rows] * under
        torques = np.zeros((len(bodies), *np.shape(space.still)))
        lopsided = np.flatnonzero(under & hulls.lopsided[bodies.rows])
        partly = np.flatnonzero(np.abs(heights) < reach)
        rows = np.arange(columns.dynamic)[bodies.rows]
        lift = -self._density * bodies.gravity
        if len(lopsided):
            turned = field.states.rotations[rows[lopsided]]
            arms = space.rotate_rows(turned, hulls.centroids[rows[lopsided]])
            torques[lopsided] = space.cross_rows(arms * volumes[lopsided, None], lift)
        if len(partly):
            volumes[partly], moments = self._submerged(
                field, hulls, rows[partly], heights[partly], up
            )
            torques[partly] = space.cross_rows(moments, lift)
        shares = volumes * (self._density / bodies.masses)
        rates = np.minimum(self._law.drag * shares, 1 / bodies.dt)
        slip = bodies.velocities - self._flow
        bodies.add_acceleration(
            np.outer(-bodies.gravity, shares).T - slip * rates[:, None], steady=True
        )
        bodies.add_torque(
            torques - (bodies.angular_velocities.T * rates * hulls.inertias[bodies.rows]).T
        )

    def _submerged(
        self, field: Field, hulls: Hulls, rows: Any, heights: Floats, up: Floats
    ) -> tuple[Floats, Floats]:
        """Volumes, and moments about the point of the surface that is plumb with each centre."""
        place = np.full(len(hulls.reach), -1)
        place[rows] = np.arange(len(rows))
        owners = place[hulls.owners]
        chosen = np.flatnonzero(owners >= 0)
        owners = owners[chosen]
        rotations = field.states.rotations[rows][owners, None]
        faces = self._space.rotate_rows(rotations, hulls.faces[chosen])
        parts = _below(faces + np.outer(heights[owners], up)[:, None], up)
        return _summed(np.concatenate(parts), np.tile(owners, len(parts)), len(rows))
