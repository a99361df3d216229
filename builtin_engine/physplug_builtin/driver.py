"""What the Drivers of both dimensions do. The engine mirrors their calls nearly one for one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from physplug.plugin import (
    BodySpec,
    BodyState,
    BodyStates,
    ContactForces,
    ContactPoints,
    Driver,
    ExactSnapshots,
    FastLane,
    Floats,
    Ids,
    JointArrays,
    JointLoad,
    JointSpec,
    ManySteps,
    PreContact,
    Quaternion,
    ShapeSpec,
    Shortcuts,
    Surface,
    TouchTuple,
    Vec2,
    Vec3,
    WholeCalls,
    WorldGroup,
    WorldGroups,
    WorldSpec,
)
from physplug_builtin.joints import servo_fields
from physplug_builtin.settings import BODY_KINDS, engine_settings

if TYPE_CHECKING:
    from physplug_builtin._engine import _Body, _Coupling, _Finder, _Surface, _World

Vec: TypeAlias = tuple[float, ...]
_Angular: TypeAlias = Any
"""A rotation, a spin or a torque: a number in 2D, and a tuple in 3D."""
_Hook: TypeAlias = Callable[[int, int, Vec, Vec], Surface | None]
_NONE = (0.0, 0.0, 0.0)


class EngineDriver(
    Driver[Any, Any, Any, Any, Any],
    FastLane,
    ContactPoints[Any],
    PreContact[Any],
    ContactForces[Any],
    JointArrays,
    WorldGroups,
    ManySteps,
    ExactSnapshots,
    WholeCalls,
):
    _piece_fields: Callable[[Any], Any]
    _joint_fields: Callable[[JointSpec[Any]], tuple[Any, _Coupling | None]]
    _row_shapes: tuple[tuple[int, ...], ...]
    """Of a position, a rotation, a velocity and a spin."""

    def __init__(self, engine: _World[Any, Any], world: WorldSpec[Any]) -> None:
        self._world = engine
        self._hook: _Hook | None = None
        self._hook_units: Shortcuts | None = None
        self._vector = Vec2 if len(world.gravity) == 2 else Vec3
        # Games make these calls by the thousand, so they go straight to the engine.
        for name in ("pose", "velocity", "is_sleeping", "top_speeds", "watched_touches", "touches"):
            setattr(self, name, getattr(self._world, name))
        self.configure(world)

    def configure(self, world: WorldSpec[Any]) -> None:
        self._world.configure(world.gravity, *engine_settings(world))

    def step(self, dt: float) -> None:
        self.advanced += dt
        self._world.step(dt, 1, self._hook, self._hook_units)

    def step_many(self, dt: float, count: int) -> None:
        self.advanced += dt * count
        self._world.step(dt, count, self._hook, self._hook_units)

    def save(self) -> bytes:
        return self._world.save()

    def load(self, saved: bytes) -> None:
        self._world.load(saved)

    def native(self, kind: str, index: int) -> object:
        """The engine names its bodies and joints by id."""
        return self._world if kind == "world" else index

    def add_body(
        self, body: int, spec: BodySpec[Any, Any], state: BodyState[Any, Any, Any]
    ) -> None:
        self._world.add_body(body, _body_fields(spec), *state)

    def update_body(self, body: int, spec: BodySpec[Any, Any]) -> None:
        self._world.update_body(body, _body_fields(spec))

    def remove_body(self, body: int) -> None:
        self._world.remove_body(body)

    def pose(self, body: int) -> tuple[Vec, _Angular]:
        return self._world.pose(body)

    def set_pose(self, body: int, position: Vec, rotation: _Angular) -> None:
        self._world.set_pose(body, position, rotation)

    def velocity(self, body: int) -> tuple[Vec, _Angular]:
        return self._world.velocity(body)

    def set_velocity(self, body: int, velocity: Vec, angular_velocity: _Angular) -> None:
        self._world.set_velocity(body, velocity, angular_velocity)

    def top_speeds(self) -> tuple[float, float]:
        return self._world.top_speeds()

    def is_sleeping(self, body: int) -> bool:
        return self._world.is_sleeping(body)

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        self._world.set_sleeping(body, sleeping)

    def apply_force(self, body: int, force: Vec, torque: _Angular, wake: bool = True) -> None:
        self.forces_taken += 1
        self._world.apply_force(body, force, torque, wake)

    def apply_impulse(
        self, body: int, impulse: Vec, angular_impulse: _Angular, wake: bool = True
    ) -> None:
        self._world.apply_impulse(body, impulse, angular_impulse, wake)

    def read_bodies(self, bodies: Ids) -> BodyStates:
        import numpy as np

        n = len(bodies)
        p, r, v, w = (np.empty((n, *shape)) for shape in self._row_shapes)
        states = BodyStates(p, r, v, w, np.empty(n, np.bool_))
        self._world.read_bodies(bodies, *states)
        return states

    def set_poses(self, bodies: Ids, positions: Floats, rotations: Floats) -> None:
        self._world.set_poses(bodies, positions, rotations)

    def set_velocities(self, bodies: Ids, velocities: Floats, angular_velocities: Floats) -> None:
        self._world.set_velocities(bodies, velocities, angular_velocities)

    def apply_forces(self, bodies: Ids, forces: Floats, torques: Floats, wake: bool) -> None:
        self._world.apply_forces(bodies, forces, torques, wake)

    def apply_impulses(self, bodies: Ids, impulses: Floats, angular: Floats, wake: bool) -> None:
        self._world.apply_impulses(bodies, impulses, angular, wake)

    def add_shape(self, shape: int, body: int, spec: ShapeSpec[Any]) -> None:
        self._world.add_shape(
            shape, body, list(map(self._piece_fields, spec.pieces)), _surface_fields(spec)
        )

    def update_shape(self, shape: int, spec: ShapeSpec[Any]) -> None:
        self._world.update_shape(
            shape, list(map(self._piece_fields, spec.pieces)), _surface_fields(spec)
        )

    def remove_shape(self, shape: int) -> None:
        self._world.remove_shape(shape)

    def add_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        self._world.add_joint(joint, *self._joint_fields(spec), servo_fields(spec))

    def update_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        self._world.update_joint(joint, *self._joint_fields(spec), servo_fields(spec))

    def remove_joint(self, joint: int) -> None:
        self._world.remove_joint(joint)

    def joint_angle(self, joint: int) -> float:
        return self._world.joint_angle(joint)

    def joint_load(self, joint: int) -> JointLoad[Any, Any]:
        return JointLoad(*self._world.joint_load(joint))

    def read_joints(self, joints: Ids) -> tuple[Floats, Floats]:
        import numpy as np

        readings = np.empty(len(joints)), np.empty(len(joints))
        self._world.read_joints(joints, *readings)
        return readings

    def command_drives(self, joints: Ids, field: int, values: Floats) -> None:
        self._world.command_drives(joints, field, values)

    def contact_force(self, body: int) -> Vec:
        return self._world.contact_force(body)

    def replicate(self, count: int, threads: int) -> WorldGroup:
        from physplug_builtin.batch import EngineGroup

        return EngineGroup(self._world, self._row_shapes, count, threads)

    def watch_shape(self, shape: int, watched: bool) -> None:
        self._world.watch_shape(shape, watched)

    def watched_touches(self) -> Iterable[TouchTuple[Any]]:
        return self._world.watched_touches()

    def touches(self, body: int | None) -> Iterable[TouchTuple[Any]]:
        return self._world.touches(body)

    def set_pre_contact(self, hook: _Hook | None) -> None:
        self._hook, self._hook_units = hook, None

    def set_quick_pre_contact(self, hook: _Hook, units_per_meter: float) -> None:
        self._hook, self._hook_units = hook, self.shortcuts(units_per_meter)

    def hook_shape(self, shape: int, hooked: bool) -> None:
        self._world.hook_shape(shape, hooked)

    def contact_points(self, first: int, second: int) -> Iterable[tuple[Vec, Vec, float, float]]:
        return self._world.contact_points(first, second)

    def finder(self, units_per_meter: float) -> _Finder:
        return self._world.finder(units_per_meter, self._vector)

    touch_tracker = finder

    def shortcuts(self, units_per_meter: float) -> Shortcuts:
        return self._world.shortcuts(units_per_meter, self._vector, Quaternion)

    def mould(self, body: BodySpec[Any, Any], shapes: Sequence[ShapeSpec[Any]]) -> object:
        fields = []
        for shape in shapes:
            fields.append((list(map(self._piece_fields, shape.pieces)), _surface_fields(shape)))
        return self._world.mould(_body_fields(body), fields)

    def probe(self, pieces: Sequence[Any]) -> object | None:
        return self._world.probe(list(map(self._piece_fields, pieces)))


def _body_fields(spec: BodySpec[Any, Any]) -> _Body:
    return (
        BODY_KINDS[spec.kind],
        spec.mass,
        spec.center,
        spec.inertia,
        spec.linear_damping,
        spec.angular_damping,
        spec.gravity_scale,
        spec.bullet,
        spec.can_sleep,
        spec.enabled,
    )


def _surface_fields(spec: ShapeSpec[Any]) -> _Surface:
    bits = spec.filter
    return (
        spec.friction,
        spec.restitution,
        bits.category,
        bits.mask,
        bits.group,
        spec.sensor,
        spec.ignores_one_way,
        (*spec.one_way, 0.0)[:3] if spec.one_way else _NONE,
        (*spec.surface_velocity, 0.0)[:3] if spec.surface_velocity else _NONE,
    )
