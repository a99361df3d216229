"""The 2D Driver: a 3D world whose bodies cannot leave the plane z = 0."""

import math
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from physplug.plugin import (
    BodySpec,
    BodyState,
    BodyStates,
    CountedTime,
    Driver,
    Ids,
    JointLoad,
    JointSpec,
    Quaternion,
    ShapeSpec,
    Touch,
    TouchTuple,
    Triple,
    Vec3,
    WorldSpec,
)
from physplug_physx.driver import PhysxDriver
from physplug_physx.engine import ZERO, X, Y

Pair = tuple[float, float]

_Extension = TypeVar("_Extension")

_X_TO_Z = Quaternion.from_axis_angle(Y, -math.pi / 2)
_Y_TO_Z = Quaternion.from_axis_angle(X, math.pi / 2)


def _point(point: Pair) -> Vec3:
    return Vec3(*point, 0.0)


def _about_z(amount: float) -> Vec3:
    return Vec3(0.0, 0.0, amount)


def _turn(angle: float) -> Quaternion:
    return Quaternion(0.0, 0.0, math.sin(angle / 2), math.cos(angle / 2))


def _world(world: WorldSpec) -> WorldSpec[Any]:
    return replace(world, gravity=_point(world.gravity))


def _body(spec: BodySpec) -> BodySpec[Any, Any]:
    # PhysX applies its locks only after solving, so the other two moments are infinite too.
    return replace(spec, center=_point(spec.center), inertia=(ZERO, ZERO, _about_z(spec.inertia)))


def _flat(touches: Iterable[Touch[Triple]]) -> list[TouchTuple[Pair]]:
    return [(t.first, t.second, t.point[:2], t.normal[:2], *t[4:]) for t in touches]


class PlanarDriver(Driver):
    def __init__(self, world: WorldSpec) -> None:
        self._space = PhysxDriver(_world(world), planar=True)
        self._frames: dict[int, tuple[Quaternion, Quaternion]] = {}

    def configure(self, world: WorldSpec) -> None:
        self._space.configure(_world(world))

    def step(self, dt: float) -> None:
        self._space.step(dt)

    def extension(self, protocol: type[_Extension]) -> _Extension | None:
        return self._space.extension(protocol) if protocol is CountedTime else None

    def native(self, kind: str, index: int) -> object:
        return self._space.native(kind, index)

    def add_body(self, body: int, spec: BodySpec, state: BodyState) -> None:
        position, angle, velocity, spin, sleeping = state
        raised: Any = _point(position), _turn(angle), _point(velocity), _about_z(spin), sleeping
        self._space.add_body(body, _body(spec), raised)

    def update_body(self, body: int, spec: BodySpec) -> None:
        self._space.update_body(body, _body(spec))

    def remove_body(self, body: int) -> None:
        self._space.remove_body(body)

    def pose(self, body: int) -> tuple[Pair, float]:
        position, rotation = self._space.pose(body)
        return position[:2], 2 * math.atan2(rotation[2], rotation[3])

    def set_pose(self, body: int, position: Pair, rotation: float) -> None:
        self._space.set_pose(body, _point(position), _turn(rotation))

    def velocity(self, body: int) -> tuple[Pair, float]:
        velocity, spin = self._space.velocity(body)
        return velocity[:2], spin[2]

    def set_velocity(self, body: int, velocity: Pair, angular_velocity: float) -> None:
        self._space.set_velocity(body, _point(velocity), _about_z(angular_velocity))

    def read_bodies(self, bodies: Ids) -> BodyStates:
        p, r, v, w, sleeping = self._space.read_bodies(bodies)
        angles = 2 * np.arctan2(r[:, 2], r[:, 3])
        return BodyStates(p[:, :2].copy(), angles, v[:, :2].copy(), w[:, 2].copy(), sleeping)

    def is_sleeping(self, body: int) -> bool:
        return self._space.is_sleeping(body)

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        self._space.set_sleeping(body, sleeping)

    def apply_force(self, body: int, force: Pair, torque: float, wake: bool = True) -> None:
        self._space.apply_force(body, _point(force), _about_z(torque), wake)

    def apply_impulse(
        self, body: int, impulse: Pair, angular_impulse: float, wake: bool = True
    ) -> None:
        self._space.apply_impulse(body, _point(impulse), _about_z(angular_impulse), wake)

    def add_shape(self, shape: int, body: int, spec: ShapeSpec) -> None:
        self._space.add_shape(shape, body, spec)

    def update_shape(self, shape: int, spec: ShapeSpec) -> None:
        self._space.update_shape(shape, spec)

    def remove_shape(self, shape: int) -> None:
        self._space.remove_shape(shape)

    def add_joint(self, joint: int, spec: JointSpec) -> None:
        """A hinge's frames are as in 3D. All others get a wheel's: x is the axis, y the axle."""
        first = _turn(math.atan2(spec.axis[1], spec.axis[0])) * _Y_TO_Z
        first = _X_TO_Z if spec.type == "revolute" else first
        reference = self.pose(spec.second)[1] - self.pose(spec.first)[1] - spec.angle
        frames = first, _turn(-reference) * first
        self._space.add_joint(joint, self._joint(spec, frames))
        self._frames[joint] = frames

    def update_joint(self, joint: int, spec: JointSpec) -> None:
        self._space.update_joint(joint, self._joint(spec, self._frames[joint]))

    @staticmethod
    def _joint(spec: JointSpec, frames: tuple[Quaternion, Quaternion]) -> JointSpec[Any]:
        first, second = _point(spec.first_anchor), _point(spec.second_anchor)
        return replace(spec, first_anchor=first, second_anchor=second, frames=frames)

    def remove_joint(self, joint: int) -> None:
        self._space.remove_joint(joint)
        del self._frames[joint]

    def joint_angle(self, joint: int) -> float:
        return self._space.joint_angle(joint)

    def joint_load(self, joint: int) -> JointLoad:
        return self._space.joint_load(joint)

    def watch_shape(self, shape: int, watched: bool) -> None:
        self._space.watch_shape(shape, watched)

    def watched_touches(self) -> Iterable[TouchTuple[Pair]]:
        return _flat(self._space.watched_touches())

    def touches(self, body: int | None) -> Iterable[TouchTuple[Pair]]:
        return _flat(self._space.touches(body))
