"""What touched in a step."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from physplug.plugin import TouchTuple, Triple, Vec3
from physplug.plugin.emulation.turned_pushes import turned_pushes
from physplug_mujoco.engine import mj
from physplug_mujoco.model import Model

_PYRAMID = int(mj.mjtCone.mjCONE_PYRAMIDAL)
_UP = (0.0, 1.0, 0.0)


class Contacts(NamedTuple):
    """Copied from one sub-step, and worked out only if asked for."""

    geoms: Any
    points: Any
    frames: Any
    distances: Any
    dimensions: Any
    rows: Any
    speeds: Any
    forces: Any
    frictions: Any


def copy_contacts(data: Any) -> Contacts | None:
    if not (data.ncon and data.nefc):
        return None
    c = data.contact
    parts = c.geom, c.pos, c.frame, c.dist, c.dim, c.efc_address, data.efc_vel, data.efc_force
    return Contacts(*[part.copy() for part in (*parts, c.friction)])


def _points(model: Model, found: Contacts, chosen: Any, h: float) -> Iterator[list[Any]]:
    """The touches of one sub-step that have a chosen geom, with the lower shape first."""
    kept = (chosen[found.geoms].any(axis=1) & (found.rows >= 0)).nonzero()[0]
    geoms, rows = found.geoms[kept], found.rows[kept]
    forces, speeds = found.forces[rows], found.speeds[rows]
    if model.mj.opt.cone == _PYRAMID:
        # Each pair of edges is the normal plus and minus a tangent.
        edges = 2 * (found.dimensions[kept] - 1)
        for edge in range(1, edges.max(initial=0)):
            forces[edges > edge] += found.forces[rows[edges > edge] + edge]
        speeds = (speeds + found.speeds[rows + (edges > 0)]) / 2
    shapes = model.shape_of[geoms]
    normals = found.frames[kept, :3] * np.where(shapes[:, :1] < shapes[:, 1:], 1, -1)
    gaps = found.distances[kept] - model.skins[geoms].sum(axis=1)
    near = found.distances[kept] <= model.mj.geom_margin[geoms].sum(axis=1)
    columns = (*np.sort(shapes).T, found.points[kept], normals, -speeds, forces * h, gaps)
    touching = near | (forces > 0)
    return map(list, zip(*(column[touching].tolist() for column in columns), strict=True))


def force_on(model: Model, found: Contacts, body: int) -> Any:
    """Of all contacts in one sub-step, on one of MuJoCo's bodies."""
    signs = (model.mj.geom_bodyid[found.geoms] == body) @ np.array([-1, 1])
    total = np.zeros(3)
    for i in ((signs != 0) & (found.rows >= 0)).nonzero()[0].tolist():
        forces, size = found.forces[found.rows[i] :], found.dimensions[i]
        own = np.zeros(3)
        if model.mj.opt.cone == _PYRAMID and size > 1:
            own[0] = forces[: 2 * (size - 1)].sum()
            own[1:] = (forces[0:4:2] - forces[1:4:2]) * found.frictions[i, :2]
        else:
            own[: min(size, 3)] = forces[: min(size, 3)]
        total += signs[i] * own @ found.frames[i].reshape(3, 3)
    return total


def touches(
    model: Model, substeps: Sequence[Contacts | None], chosen: Any, h: float, latest: bool
) -> Iterator[tuple[TouchTuple[Triple], bool]]:
    """Each with whether its pair has parted again.

    A pair has the whole step's impulse, on the points of its hardest sub-step or of the `latest`.
    """
    pairs: dict[tuple[int, int], dict[int, list[list[Any]]]] = {}
    for i, found in enumerate(substeps):
        for point in _points(model, found, chosen, h) if found else ():
            pairs.setdefault((point[0], point[1]), {}).setdefault(i, []).append(point)
    last = len(substeps) - 1
    for pair, history in pairs.items():
        impulses = {i: sum([point[5] for point in points]) for i, points in history.items()}
        shown = last if latest and last in history else max(impulses, key=impulses.__getitem__)
        approach = max([point[4] for points in history.values() for point in points])
        total, points = sum(impulses.values()), history[shown]
        shares = [p[5] / impulses[shown] if impulses[shown] else 1 / len(points) for p in points]
        pushes = [Vec3(*p[3]) * p[5] for its in history.values() for p in its]
        normals = [Vec3(*p[3]) for p in points]
        turned = turned_pushes(normals, shares, total, sum(pushes[1:], pushes[0]))
        for point, (normal, impulse) in zip(points, turned, strict=True):
            yield (*pair, tuple(point[2]), normal, approach, impulse, point[6]), last not in history


class Sensors:
    """A sensor's geoms collide with nothing, and MuJoCo is asked for their distances."""

    def __init__(self, model: Model, is_dynamic: Callable[[int], bool]) -> None:
        self._model = model
        self._shapes = shapes = [model.shapes[shape] for shape in model.shape_of.tolist()]
        sensing = np.array([shape.spec.sensor for shape in shapes], np.bool_)
        self.geoms, self._solid = sensing.nonzero()[0].tolist(), ~sensing
        self._dynamic = np.array([is_dynamic(shape.body) for shape in shapes], np.bool_)

    def overlaps(self, view: Any) -> Iterator[TouchTuple[Triple]]:
        model, m, places = self._model, self._model.mj, view.geom_xpos
        reaches = np.where(m.geom_rbound > 0, m.geom_rbound, np.inf)  # a plane's is 0
        for geom in self.geoms:
            near = np.linalg.norm(places - places[geom], axis=1) <= reaches + reaches[geom]
            near &= self._solid & (self._dynamic | self._dynamic[geom])
            body, spec, _ = self._shapes[geom]
            for other in near.nonzero()[0].tolist():
                its_body, its_spec, _ = self._shapes[other]
                if (
                    body != its_body
                    and spec.filter.collides_with(its_spec.filter)
                    and (min(body, its_body), max(body, its_body)) not in model.excluded
                    and mj.mj_geomDistance(m, view, geom, other, 1e-3, None) <= 0
                ):
                    first, second = model.shape_of[[geom, other]].tolist()
                    yield first, second, tuple(places[other].tolist()), _UP, 0.0, 0.0, 0.0
