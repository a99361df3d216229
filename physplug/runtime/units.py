"""A world in the user's units of length, over a driver in metres. At 1 a metre it is not used."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from msgspec.structs import replace

from physplug.model.space import Space
from physplug.runtime.driver import AnyDriver, TouchTuple
from physplug.runtime.extensions import PreContact, RayCasts, SpatialIndex
from physplug.runtime.specs import (
    BodySpec,
    BodyState,
    BodyStates,
    Floats,
    Ids,
    JointLoad,
    JointSpec,
    MotorSpec,
    ShapeSpec,
    Surface,
    WorldSpec,
)

_Extension = TypeVar("_Extension")

_SLIDING_SPRINGS = frozenset({"prismatic", "wheel", "distance", "mouse"})


def _times(value: Any, factor: float) -> Any:
    """A number, a vector, a tensor or a pair of them, scaled."""
    if isinstance(value, tuple):
        parts = [_times(part, factor) for part in value]
        return tuple.__new__(type(value), parts)
    return None if value is None else value * factor


def world_in_meters(world: WorldSpec[Any], units_per_meter: float) -> WorldSpec[Any]:
    return replace(
        world,
        gravity=_times(world.gravity, 1 / units_per_meter),
        restitution_threshold=world.restitution_threshold / units_per_meter,
        skin=world.skin / units_per_meter,
    )


class ScaledDriver(AnyDriver, SpatialIndex[Any], RayCasts[Any], PreContact[Any]):
    """Lengths, speeds and forces scale with the unit; torques and inertias with its square."""

    def __init__(self, inner: AnyDriver, space: Space) -> None:
        self._inner: Any = inner
        self._space = space
        self._out = space.units_per_meter
        self._in = 1 / self._out
        # By joint id, the unit of its position as a share of an angle's.
        self.joint_units: dict[int, float] = {}

    def extension(self, protocol: type[_Extension]) -> _Extension | None:
        found: _Extension | None = self._inner.extension(protocol)
        return self if found is not None and isinstance(self, protocol) else found

    def configure(self, world: WorldSpec[Any]) -> None:
        self._inner.configure(world_in_meters(world, self._out))

    def step(self, dt: float) -> None:
        self._inner.step(dt)

    def _body(self, spec: BodySpec[Any, Any]) -> BodySpec[Any, Any]:
        center, inertia = _times(spec.center, self._in), _times(spec.inertia, self._in**2)
        return replace(spec, center=center, inertia=inertia)

    def add_body(
        self, body: int, spec: BodySpec[Any, Any], state: BodyState[Any, Any, Any]
    ) -> None:
        position, velocity = _times((state.position, state.velocity), self._in)
        state = state._replace(position=position, velocity=velocity)
        self._inner.add_body(body, self._body(spec), state)

    def update_body(self, body: int, spec: BodySpec[Any, Any]) -> None:
        self._inner.update_body(body, self._body(spec))

    def remove_body(self, body: int) -> None:
        self._inner.remove_body(body)

    def pose(self, body: int) -> tuple[Any, Any]:
        position, rotation = self._inner.pose(body)
        return _times(position, self._out), rotation

    def set_pose(self, body: int, position: Any, rotation: Any) -> None:
        self._inner.set_pose(body, _times(position, self._in), rotation)

    def velocity(self, body: int) -> tuple[Any, Any]:
        velocity, angular_velocity = self._inner.velocity(body)
        return _times(velocity, self._out), angular_velocity

    def set_velocity(self, body: int, velocity: Any, angular_velocity: Any) -> None:
        self._inner.set_velocity(body, _times(velocity, self._in), angular_velocity)

    def is_sleeping(self, body: int) -> bool:
        return bool(self._inner.is_sleeping(body))

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        self._inner.set_sleeping(body, sleeping)

    def apply_force(self, body: int, force: Any, torque: Any, wake: bool = True) -> None:
        self._inner.apply_force(body, _times(force, self._in), _times(torque, self._in**2), wake)

    def apply_impulse(
        self, body: int, impulse: Any, angular_impulse: Any, wake: bool = True
    ) -> None:
        angular = _times(angular_impulse, self._in**2)
        self._inner.apply_impulse(body, _times(impulse, self._in), angular, wake)

    def _shape(self, spec: ShapeSpec[Any]) -> ShapeSpec[Any]:
        return replace(spec, pieces=tuple(self._space.scaled(p, self._in) for p in spec.pieces))

    def add_shape(self, shape: int, body: int, spec: ShapeSpec[Any]) -> None:
        self._inner.add_shape(shape, body, self._shape(spec))

    def update_shape(self, shape: int, spec: ShapeSpec[Any]) -> None:
        self._inner.update_shape(shape, self._shape(spec))

    def remove_shape(self, shape: int) -> None:
        self._inner.remove_shape(shape)

    def note_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        self.joint_units[joint] = self._in if spec.type == "prismatic" else 1.0

    def _joint(self, joint: int, spec: JointSpec[Any]) -> JointSpec[Any]:
        self.note_joint(joint, spec)
        length, along = self._in, self.joint_units[joint]
        motor, spring, ratio = spec.motor, spec.spring, spec.ratio
        if motor:
            motor = MotorSpec(motor.speed * along, motor.max_effort * length**2 / along)
        if spring and spec.type not in _SLIDING_SPRINGS:
            stiffness, damping = spring.stiffness * length**2, spring.damping * length**2
            spring = spring._replace(stiffness=stiffness, damping=damping)
        if spec.geared:
            ratio *= self.joint_units[spec.geared[0]] / self.joint_units[spec.geared[1]]
        return replace(
            spec,
            first_anchor=_times(spec.first_anchor, length),
            second_anchor=_times(spec.second_anchor, length),
            ground_anchors=_times(spec.ground_anchors, length),
            length=spec.length * length,
            limits=_times(spec.limits, along),
            target=spec.target * along,
            max_force=spec.max_force * length,
            max_torque=spec.max_torque * length**2,
            motor=motor,
            spring=spring,
            ratio=ratio,
        )

    def add_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        self._inner.add_joint(joint, self._joint(joint, spec))

    def update_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        self._inner.update_joint(joint, self._joint(joint, spec))

    def remove_joint(self, joint: int) -> None:
        self._inner.remove_joint(joint)

    def joint_angle(self, joint: int) -> float:
        return float(self._inner.joint_angle(joint))

    def joint_load(self, joint: int) -> JointLoad[Any, Any]:
        force, torque, effort = self._inner.joint_load(joint)
        effort *= self._out**2 * self.joint_units[joint]
        return JointLoad(_times(force, self._out), _times(torque, self._out**2), effort)

    def watch_shape(self, shape: int, watched: bool) -> None:
        self._inner.watch_shape(shape, watched)

    def _touches(self, touches: Iterable[TouchTuple[Any]]) -> list[TouchTuple[Any]]:
        out = self._out
        return [
            (first, second, _times(point, out), normal, speed * out, impulse * out, gap * out)
            for first, second, point, normal, speed, impulse, gap in touches
        ]

    def watched_touches(self) -> list[TouchTuple[Any]]:
        return self._touches(self._inner.watched_touches())

    def touches(self, body: int | None) -> list[TouchTuple[Any]]:
        return self._touches(self._inner.touches(body))

    def native(self, kind: str, index: int) -> object:
        return self._inner.native(kind, index)

    def read_bodies(self, bodies: Ids) -> BodyStates:
        states: BodyStates = self._inner.read_bodies(bodies)
        return states._replace(
            positions=states.positions * self._out, velocities=states.velocities * self._out
        )

    def set_poses(self, bodies: Ids, positions: Floats, rotations: Floats) -> None:
        self._inner.set_poses(bodies, positions * self._in, rotations)

    def set_velocities(self, bodies: Ids, velocities: Floats, angular_velocities: Floats) -> None:
        self._inner.set_velocities(bodies, velocities * self._in, angular_velocities)

    def apply_forces(self, bodies: Ids, forces: Floats, torques: Floats, wake: bool) -> None:
        self._inner.apply_forces(bodies, forces * self._in, torques * self._in**2, wake)

    def apply_impulses(self, bodies: Ids, impulses: Floats, angular: Floats, wake: bool) -> None:
        self._inner.apply_impulses(bodies, impulses * self._in, angular * self._in**2, wake)

    def shapes_near_box(self, lower: Any, upper: Any) -> Any:
        return self._inner.shapes_near_box(*_times((lower, upper), self._in))

    def shapes_near_ray(self, start: Any, end: Any) -> Any:
        return self._inner.shapes_near_ray(*_times((start, end), self._in))

    def cast_ray(self, start: Any, end: Any, mask: int, sensors: bool, nearest: bool) -> Any:
        return self._inner.cast_ray(*_times((start, end), self._in), mask, sensors, nearest)

    def set_pre_contact(self, hook: Callable[[int, int, Any, Any], Surface | None] | None) -> None:
        out = self._out

        def in_meters(first: int, second: int, point: Any, normal: Any) -> Surface | None:
            surface = hook(first, second, _times(point, out), normal) if hook else None
            return surface and surface._replace(speed=surface.speed / out)

        self._inner.set_pre_contact(hook and in_meters)

    def hook_shape(self, shape: int, hooked: bool) -> None:
        self._inner.hook_shape(shape, hooked)
