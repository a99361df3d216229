"""Each body as MuJoCo's, in a model that is being written."""

from itertools import count
from typing import Any

import numpy as np

from physplug.plugin import GROUND, BodySpec, Quaternion, Vec3
from physplug.plugin.emulation.joint_coordinates import X, Y, Z
from physplug_mujoco.contents import Contents
from physplug_mujoco.engine import ZERO, mj, wxyz

_IMMOVABLE = 1e8
"""MuJoCo has no infinite mass or inertia, so they are this many times the mass of all else."""
_NEXT_TO_NOTHING = 1e-6
"""The share of its mass that a link keeps which only carries a joint."""
_LIGHTEST_COMPILED = 1e-14


def principal(spec: BodySpec[Any, Any]) -> tuple[Any, Any]:
    """The moments, and their axes as columns. A moment of 0 is an infinite one."""
    tensor = np.array(spec.inertia)
    if np.count_nonzero(tensor) == np.count_nonzero(tensor.diagonal()):
        return tensor.diagonal().copy(), np.eye(3)
    moments, axes = np.linalg.eigh(tensor)
    return np.where(moments > 1e-14 * moments[-1], moments, 0.0), axes * np.linalg.det(axes)


class Bodies:
    def __init__(self, model: Any, contents: Contents) -> None:
        self.model, self.contents = model, contents
        self.made: dict[int, Any] = {GROUND: model.worldbody}
        self.doubles: list[tuple[int, Any]] = []
        """A body, and a further one of MuJoCo's that has a share of its mass."""
        self.massless: set[int] = set()
        self.unusual: list[tuple[Any, float, Any]] = []
        """Masses and moments that the compiler would refuse, to be set after it."""
        masses = [spec.mass for spec in contents.bodies.values() if spec.mass] or [1.0]
        self._immovable = _IMMOVABLE * sum(masses)
        self.has_immovable = False
        self._names = count()

    def origin(self, body: int) -> Vec3:
        """Where MuJoCo's frame is in ours. A body flies true only if that is its centre of mass."""
        spec = self.contents.bodies[body]
        centred = spec.kind == "movable" or (spec.kind == "dynamic" and not self.contents.stock)
        return Vec3(*spec.center) if centred else ZERO

    def add_root(self, body: int) -> None:
        position, rotation = self.contents.pose(body)
        place = self.origin(body).rotated(rotation) + position
        moves = self.contents.bodies[body].kind != "static"
        made = self.made[body] = self.model.worldbody.add_body(name=f"body {body}")
        if moves and self.contents.planar:
            made.add_joint(type=mj.mjtJoint.mjJNT_SLIDE, axis=X)
            made.add_joint(type=mj.mjtJoint.mjJNT_SLIDE, axis=Y)
            made.add_joint(type=mj.mjtJoint.mjJNT_HINGE, axis=Z)
            return
        made.pos, made.quat = place, wxyz(rotation)
        if moves:
            made.add_freejoint()

    def add_stub(self, body: int) -> Any:
        """A massless part of a body. What it bears is the load of whatever is attached to it."""
        return self.made[body].add_body(pos=self._center(body))

    def add_site(self, on: Any, body: int, point: Any, turn: Quaternion | None = None) -> Any:
        """At a point in a body's frame, on it, its double or its stub."""
        is_stub = on is not self.made[body] and not on.name
        place = Vec3(*point) - self.origin(body) - (self._center(body) if is_stub else ZERO)
        return on.add_site(name=self.new_name(), pos=place, quat=wxyz(turn or (0, 0, 0, 1)))

    def new_name(self) -> str:
        return f"part {next(self._names)}"

    def _center(self, body: int) -> Vec3:
        return Vec3(*self.contents.bodies[body].center) - self.origin(body)

    def weigh(self) -> None:
        parts = {body: [made] for body, made in self.made.items()}
        for body, double in self.doubles:
            parts[body].append(double)
        for body, sharers in parts.items():
            spec = self.contents.bodies[body]
            if spec.kind == "static":
                continue
            moments, axes = principal(spec)
            mass = spec.mass or self._immovable
            if body in self.massless:
                mass, moments = mass * _NEXT_TO_NOTHING, moments * _NEXT_TO_NOTHING
            elif not (spec.mass and moments.all()):
                self.has_immovable = True
                moments[(moments == 0) | (not spec.mass)] = self._immovable
            mass, moments = mass / len(sharers), moments / len(sharers)
            turn = np.empty(4)
            mj.mju_mat2Quat(turn, axes.ravel())
            usual = 2 * moments.max() <= moments.sum() and min(mass, *moments) > _LIGHTEST_COMPILED
            for made in sharers:
                made.explicitinertial, made.ipos, made.iquat = True, self._center(body), turn
                made.mass, made.inertia = (mass, moments) if usual else (1.0, (1.0, 1.0, 1.0))
                if not usual:
                    self.unusual.append((made, mass, moments))
