"""A 2D Driver made of a 3D one that holds its bodies to the plane z = 0."""

import math
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from physplug.driver.contract import AnyDriver, Driver, TouchTuple
from physplug.driver.extensions import ContactForces, CountedTime
from physplug.driver.specs import (
    BodySpec,
    BodyState,
    BodyStates,
    Floats,
    Ids,
    JointLoad,
    JointSpec,
    WorldSpec,
)
from physplug.model.vectors import Quaternion, Vec3

_Pair = tuple[float, float]
_Extension = TypeVar("_Extension")

_X_TO_Z = Quaternion.from_axis_angle((0, 1, 0), -math.pi / 2)
_Y_TO_Z = Quaternion.from_axis_angle((1, 0, 0), math.pi / 2)


def _point(point: _Pair) -> Vec3:
    return Vec3(*point, 0.0)


def _about_z(amount: float) -> Vec3:
    return Vec3(0.0, 0.0, amount)


def _turn(angle: float) -> Quaternion:
    return Quaternion(0.0, 0.0, math.sin(angle / 2), math.cos(angle / 2))


def _world(world: WorldSpec) -> WorldSpec[Any]:
    return replace(world, gravity=_point(world.gravity))


def _body(spec: BodySpec) -> BodySpec[Any, Any]:
    moment = spec.inertia
    tensor = Vec3(moment, 0.0, 0.0), Vec3(0.0, moment, 0.0), Vec3(0.0, 0.0, moment)
    return replace(spec, center=_point(spec.center), inertia=tensor)


def _flat(touches: Iterable[TouchTuple[Any]]) -> list[TouchTuple[_Pair]]:
    return [(t[0], t[1], t[2][:2], t[3][:2], *t[4:]) for t in touches]


def _passed(name: str) -> Any:
    return property(attrgetter(f"_space.{name}"))


class PlanarDriver(Driver, ContactForces[_Pair]):
    """The 3D driver gets 3D bodies and joints, but shapes keep their 2D pieces.

    The frames of a hinge or a weld have x along z. Those of the others have y along z. It is
    not told to `prepare`, and of its extensions only `CountedTime` and `ContactForces` are used.
    """

    step, native, joint_angle = map(_passed, ("step", "native", "joint_angle"))
    is_sleeping, set_sleeping = _passed("is_sleeping"), _passed("set_sleeping")
    add_shape, update_shape = _passed("add_shape"), _passed("update_shape")
    remove_body, remove_shape = _passed("remove_body"), _passed("remove_shape")
    watch_shape, top_speeds = _passed("watch_shape"), _passed("top_speeds")

    def __init__(self, world: WorldSpec, create: Callable[[WorldSpec[Any]], AnyDriver]) -> None:
        self._space = create(_world(world))
        self._frames: dict[int, tuple[Quaternion, Quaternion]] = {}

    def configure(self, world: WorldSpec) -> None:
        self._space.configure(_world(world))

    def extension(self, protocol: type[_Extension]) -> _Extension | None:
        found = self._space.extension(protocol)
        if protocol is CountedTime or found is None:
            return found
        return self if isinstance(self, protocol) else None

    def contact_force(self, body: int) -> _Pair:
        space: Any = self._space
        x, y, _ = space.contact_force(body)
        return x, y

    def add_body(self, body: int, spec: BodySpec, state: BodyState) -> None:
        position, angle, velocity, spin, sleeping = state
        raised: Any = _point(position), _turn(angle), _point(velocity), _about_z(spin), sleeping
        self._space.add_body(body, _body(spec), BodyState(*raised))

    def update_body(self, body: int, spec: BodySpec) -> None:
        self._space.update_body(body, _body(spec))

    def pose(self, body: int) -> tuple[_Pair, float]:
        position, rotation = self._space.pose(body)
        return position[:2], 2 * math.atan2(rotation[2], rotation[3])

    def set_pose(self, body: int, position: _Pair, rotation: float) -> None:
        self._space.set_pose(body, _point(position), _turn(rotation))

    def set_poses(self, bodies: Ids, positions: Floats, rotations: Floats) -> None:
        none, half = np.zeros(len(bodies)), rotations / 2
        turns = np.column_stack([none, none, np.sin(half), np.cos(half)])
        self._space.set_poses(bodies, np.column_stack([positions, none]), turns)

    def velocity(self, body: int) -> tuple[_Pair, float]:
        velocity, spin = self._space.velocity(body)
        return velocity[:2], spin[2]

    def set_velocity(self, body: int, velocity: _Pair, angular_velocity: float) -> None:
        self._space.set_velocity(body, _point(velocity), _about_z(angular_velocity))

    def read_bodies(self, bodies: Ids) -> BodyStates:
        p, r, v, w, sleeping = self._space.read_bodies(bodies)
        angles = 2 * np.arctan2(r[:, 2], r[:, 3])
        return BodyStates(p[:, :2].copy(), angles, v[:, :2].copy(), w[:, 2].copy(), sleeping)

    def apply_force(self, body: int, force: _Pair, torque: float, wake: bool = True) -> None:
        self._space.apply_force(body, _point(force), _about_z(torque), wake)

    def apply_impulse(
        self, body: int, impulse: _Pair, angular_impulse: float, wake: bool = True
    ) -> None:
        self._space.apply_impulse(body, _point(impulse), _about_z(angular_impulse), wake)

    def add_joint(self, joint: int, spec: JointSpec) -> None:
        first = _turn(math.atan2(spec.axis[1], spec.axis[0])) * _Y_TO_Z
        first = _X_TO_Z if spec.type in ("revolute", "weld") else first
        reference = self.pose(spec.second)[1] - self.pose(spec.first)[1] - spec.angle
        frames = first, _turn(-reference) * first
        self._space.add_joint(joint, _joint(spec, frames))
        self._frames[joint] = frames

    def update_joint(self, joint: int, spec: JointSpec) -> None:
        self._space.update_joint(joint, _joint(spec, self._frames[joint]))

    def remove_joint(self, joint: int) -> None:
        self._space.remove_joint(joint)
        del self._frames[joint]

    def joint_load(self, joint: int) -> JointLoad:
        force, torque, effort = self._space.joint_load(joint)
        return JointLoad(force[:2], torque[2], effort)

    def watched_touches(self) -> Iterable[TouchTuple[_Pair]]:
        return _flat(self._space.watched_touches())

    def touches(self, body: int | None) -> Iterable[TouchTuple[_Pair]]:
        return _flat(self._space.touches(body))


def _joint(spec: JointSpec, frames: tuple[Quaternion, Quaternion]) -> JointSpec[Any]:
    return replace(
        spec,
        first_anchor=_point(spec.first_anchor),
        second_anchor=_point(spec.second_anchor),
        ground_anchors=spec.ground_anchors and tuple(map(_point, spec.ground_anchors)),
        frames=frames,
    )
