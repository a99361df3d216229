"""The Driver. It lays shapes and joints out for the shim, which runs ODE's sub-steps."""

from collections.abc import Callable, Iterable
from ctypes import c_void_p
from math import inf
from typing import Any

from physplug.plugin import (
    BodySpec,
    BodyState,
    BodyStates,
    ContactForces,
    ContactPoints,
    CountedTwist,
    Driver,
    Ids,
    InvalidValueError,
    JointLoad,
    JointSpec,
    ManySteps,
    PreContact,
    ShapeSpec,
    SimulationError,
    SpatialIndex,
    Surface,
    TouchTuple,
    WholeCalls,
    WorldSpec,
)
from physplug.plugin.emulation import joint_rules
from physplug_ode import _shim, library, outlines, solids

# By stepper: the number of rows below which an island is solved exactly. The time that takes
# grows with their cube.
STEPPERS = {"auto": 160.0, "iterative": 0.0, "exact": inf}
DEFAULT_ITERATIONS = 40

# Where the shim's table has position, rotation, velocity and spin, by whether the world is planar.
_COLUMNS: dict[bool, tuple[slice | int, ...]] = {
    True: (slice(0, 2), 3, slice(7, 9), 12),
    False: (slice(0, 3), slice(3, 7), slice(7, 10), slice(10, 13)),
}


class OdeDriver(
    Driver[Any, Any, Any, Any, Any],
    SpatialIndex[Any],
    PreContact[Any],
    ContactPoints[Any],
    ContactForces[Any],
    ManySteps,
    WholeCalls,
    CountedTwist,
):
    def __init__(self, world: WorldSpec[Any]) -> None:
        library.load()
        self._skin = world.skin
        self._planar = len(world.gravity) == 2
        self._parts: Callable[[Any, float], Iterable[object]] = (
            outlines.parts if self._planar else solids.parts
        )
        self._world = _shim.World(self._planar)
        self._last_step = world.time_step
        self._hook: Callable[[int, int, Any, Any], Surface | None] | None = None
        self._pieces: dict[int, tuple[Any, ...]] = {}
        self._references: dict[int, Any] = {}
        self._angle_axes: dict[int, int] = {}
        self.configure(world)

    def configure(self, world: WorldSpec[Any]) -> None:
        # Only the iterative stepper makes passes, so asking for a number of them picks it.
        stepper = str(world.options.get("stepper", "iterative" if world.iterations else "auto"))
        if stepper not in STEPPERS:
            raise InvalidValueError(
                f"The ode option 'stepper' must be 'auto', 'iterative' or 'exact', not {stepper!r}."
            )
        self._world.configure(world, world.iterations or DEFAULT_ITERATIONS, STEPPERS[stepper])

    def step(self, dt: float) -> None:
        self.step_many(dt, 1)

    def step_many(self, dt: float, count: int) -> None:
        self._last_step = dt
        try:
            self.advanced += dt * count
            self._world.step(dt, count, self._hook)
        except (_shim.Failure, MemoryError) as error:
            raise SimulationError(f"ODE gave up on the step: {error}.") from None

    def add_body(
        self, body: int, spec: BodySpec[Any, Any], state: BodyState[Any, Any, Any]
    ) -> None:
        try:
            self._world.add_body(body, spec, *state)
        except ValueError as error:
            raise InvalidValueError(str(error)) from None

    def update_body(self, body: int, spec: BodySpec[Any, Any]) -> None:
        try:
            self._world.update_body(body, spec)
        except ValueError as error:
            raise InvalidValueError(str(error)) from None

    def remove_body(self, body: int) -> None:
        self._world.remove_body(body)

    def pose(self, body: int) -> tuple[Any, Any]:
        return self._world.pose(body)

    def set_pose(self, body: int, position: Any, rotation: Any) -> None:
        self._world.set_pose(body, position, rotation)

    def velocity(self, body: int) -> tuple[Any, Any]:
        return self._world.velocity(body)

    def set_velocity(self, body: int, velocity: Any, angular_velocity: Any) -> None:
        self._world.set_velocity(body, velocity, angular_velocity)

    def is_sleeping(self, body: int) -> bool:
        return self._world.is_sleeping(body)

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        self._world.set_sleeping(body, sleeping)

    def apply_force(self, body: int, force: Any, torque: Any, wake: bool = True) -> None:
        self.forces_taken += 1
        self._world.apply_force(body, force, torque, wake)

    def apply_impulse(
        self, body: int, impulse: Any, angular_impulse: Any, wake: bool = True
    ) -> None:
        self._world.apply_impulse(body, impulse, angular_impulse, wake)

    def read_bodies(self, bodies: Ids) -> BodyStates:
        import numpy as np

        table = np.empty((len(bodies), 14))
        self._world.read_bodies(bodies, table)
        p, r, v, w = (table[:, columns].copy() for columns in _COLUMNS[self._planar])
        return BodyStates(p, r, v, w, table[:, 13] > 0)

    def add_shape(self, shape: int, body: int, spec: ShapeSpec[Any]) -> None:
        try:
            self._world.add_shape(shape, body, spec, self._parts(spec.pieces, self._skin))
        except ValueError as error:
            raise InvalidValueError(str(error)) from None
        self._pieces[shape] = spec.pieces

    def update_shape(self, shape: int, spec: ShapeSpec[Any]) -> None:
        if spec.pieces != self._pieces[shape]:
            try:
                self._world.replace_pieces(shape, self._parts(spec.pieces, self._skin))
            except ValueError as error:
                raise InvalidValueError(str(error)) from None
            self._pieces[shape] = spec.pieces
        self._world.update_shape(shape, spec)

    def remove_shape(self, shape: int) -> None:
        self._world.remove_shape(shape)
        del self._pieces[shape]

    def add_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        if spec.frames:
            reference = spec.frames[0] * spec.frames[1].inverse()
        else:
            reference = self.pose(spec.second)[1] - self.pose(spec.first)[1] - spec.angle
        # A 3D wheel spins about its second axis.
        axis = self._angle_axes[joint] = int(spec.type == "wheel" and not self._planar)
        angles = (0.0, spec.angle) if axis else (spec.angle, 0.0)
        layout = joint_rules.layout(spec, reference)
        self._world.add_joint(joint, spec.first, spec.second, spec.collide, angles, layout)
        self._references[joint] = reference
        if spec.geared:
            self._world.make_gear(joint, *spec.geared, spec.ratio)
        self._hang_pulley(joint, spec)

    def update_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        self._world.update_joint(joint, joint_rules.layout(spec, self._references[joint]))
        self._hang_pulley(joint, spec)

    def _hang_pulley(self, joint: int, spec: JointSpec[Any]) -> None:
        if spec.ground_anchors:
            self._world.make_pulley(joint, *spec.ground_anchors, spec.ratio, spec.length)

    def remove_joint(self, joint: int) -> None:
        self._world.remove_joint(joint)
        del self._references[joint], self._angle_axes[joint]

    def joint_angle(self, joint: int) -> float:
        return self._world.joint_angle(joint, self._angle_axes[joint])

    def joint_twist(self, joint: int) -> float:
        return self._world.joint_angle(joint, 0)

    def joint_load(self, joint: int) -> JointLoad[Any, Any]:
        return JointLoad(*self._world.joint_load(joint))

    def watch_shape(self, shape: int, watched: bool) -> None:
        self._world.watch_shape(shape, watched)

    def watched_touches(self) -> Iterable[TouchTuple[Any]]:
        return self._world.watched_touches()

    def touches(self, body: int | None) -> Iterable[TouchTuple[Any]]:
        return self._world.touches(body)

    def contact_points(self, first: int, second: int) -> Iterable[tuple[Any, Any, float, float]]:
        return self._world.contact_points(first, second)

    def contact_force(self, body: int) -> tuple[float, ...]:
        return tuple(part / self._last_step for part in self._world.contact_impulse(body))

    def set_pre_contact(self, hook: Callable[[int, int, Any, Any], Surface | None] | None) -> None:
        self._hook = hook

    def hook_shape(self, shape: int, hooked: bool) -> None:
        self._world.hook_shape(shape, hooked)

    def shapes_near_box(self, lower: Any, upper: Any) -> Iterable[int]:
        return self._world.shapes_near_box(lower, upper)

    def shapes_near_ray(self, start: Any, end: Any) -> Iterable[int]:
        return self._world.shapes_near_ray(start, end)

    def native(self, kind: str, index: int) -> c_void_p:
        """A dWorldID, dBodyID or dJointID. It is null for a joint that has no core."""
        if kind == "world":
            return c_void_p(self._world.address())
        find = self._world.body_address if kind == "body" else self._world.joint_address
        return c_void_p(find(index))
