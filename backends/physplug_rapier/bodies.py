"""Each body as Rapier's rigid body."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from physplug.plugin import BodySpec, BodyState, Quaternion, Vec3, WorldSpec
from physplug_rapier.engine import check, isometry, rapier

_KINDS = {
    "static": rapier.RigidBodyType.FIXED,
    "movable": rapier.RigidBodyType.KINEMATIC_VELOCITY_BASED,
    "dynamic": rapier.RigidBodyType.DYNAMIC,
}
_LOCKS = rapier.LockedAxes
_NO_TILT = _LOCKS.ROTATION_LOCKED_X | _LOCKS.ROTATION_LOCKED_Y
_AT_REST, _NOT_TURNING = 0.01, 0.05
"""In m/s and rad/s. Rapier's own thresholds stop a body that drifts at 0.1 m/s."""
_UNTURNABLE = 1e6
"""In m², times the mass."""
LEAST_LINK_MOMENT = 2e-13
"""A multibody inverts each link's inverse inertia, whose determinant must be finite."""
_LINK_FORESIGHT = 1.0
"""Rapier sweeps no link of a multibody, so those look this far ahead for contacts, in m."""


def check_body(spec: BodySpec[Any, Any]) -> None:
    check("a centre of mass", spec.center)
    check("a gravity scale", [spec.gravity_scale])
    if spec.mass:
        moments = [row[i] for i, row in enumerate(spec.inertia) if row[i]]
        check("a mass or an inertia", [spec.mass, *moments], 1e18, 1e-30)


def _principal(tensor: Any) -> tuple[tuple[float, ...], Any]:
    (a, b, c), (_, d, e), (_, _, f) = tensor
    if not (b or c or e):
        return (a, d, f), rapier.Rotation3.identity()
    from scipy.spatial.transform import Rotation

    moments, axes = np.linalg.eigh(np.array(tensor))
    moments[moments < 1e-14 * moments[-1]] = 0
    turn = Rotation.from_matrix(axes * np.linalg.det(axes)).as_quat()
    return tuple(moments.tolist()), rapier.Rotation3.from_tuple(tuple(turn.tolist()))


def turns_freely(spec: BodySpec[Any, Any]) -> bool:
    return all(_principal(spec.inertia)[0])


@dataclass(eq=False)
class Body:
    spec: BodySpec[Any, Any]
    handle: Any = None
    native: Any = None
    tree: Any = None
    """The multibody that it is a link of."""
    leash: Any = None
    shapes: set[int] = field(default_factory=set)
    joints: set[int] = field(default_factory=set)
    kick: Any = 0.0
    """How much of its velocity and spin is from impulses since the last step."""

    def insert(self, world: Any, state: BodyState[Any, Any, Any]) -> None:
        builder = rapier.RigidBodyBuilder(_KINDS[self.spec.kind]).allow_fast_rotation(True)
        builder = builder.position(isometry(state.position, state.rotation))
        builder = builder.linvel(tuple(state.velocity)).angvel(tuple(state.angular_velocity))
        self.handle = world.add_body(builder)
        self.native, self.leash = world.rigid_bodies[self.handle], None

    def moments(self) -> tuple[tuple[float, ...], Any]:
        """And their axes. A multibody takes no infinite one."""
        moments, axes = _principal(self.spec.inertia)
        if not self.tree:
            return moments, axes
        endless = _UNTURNABLE * self.spec.mass
        return tuple(max(moment or endless, LEAST_LINK_MOMENT) for moment in moments), axes

    def weigh(self, world: Any, ground: Any) -> None:
        """`ground` is a fixed body's handle in a 2D world, and None in 3D."""
        spec, native = self.spec, self.native
        moments, axes = self.moments()
        native.body_type, native.is_enabled = _KINDS[spec.kind], spec.enabled
        # A centre of mass needs a mass, even where nothing can move it.
        weights = rapier.MassProperties(tuple(spec.center), spec.mass or 1.0, moments, axes)
        native.set_additional_mass_properties(weights)
        flat = ground is not None and bool(spec.mass) and not self.tree
        native.locked_axes = _NO_TILT if flat else _LOCKS.empty()
        # A joint holds it to the plane, as friction is lost between bodies whose z is locked.
        if flat and self.leash is None:
            plane = rapier.GenericJoint(rapier.JointAxesMask.LIN_Z)
            self.leash = world.impulse_joints.insert(ground, self.handle, plane, False)
        elif not flat and self.leash is not None:
            world.impulse_joints.remove(self.leash)
            self.leash = None
        native.recompute_mass_properties_from_colliders(world.colliders)
        native.gyroscopic_forces_enabled = all(moments) and len(set(moments)) > 1
        native.gravity_scale, native.ccd_enabled = spec.gravity_scale, spec.bullet

    def configure(self, world: WorldSpec[Any]) -> None:
        activation = rapier.RigidBodyActivation.cannot_sleep()
        if world.sleep and self.spec.can_sleep:
            activation.linear_threshold, activation.angular_threshold = _AT_REST, _NOT_TURNING
        self.native.activation = activation
        self.native.soft_ccd_prediction = _LINK_FORESIGHT if self.tree and world.continuous else 0.0

    def settle(self) -> None:
        """Give it its weight back, and put it to sleep unless something has moved it."""
        native = self.native
        native.gravity_scale = self.spec.gravity_scale
        if all(Vec3(*part).length < _AT_REST for part in self.velocity()):
            native.sleep()

    def damp(self, dt: float) -> None:
        """Rapier divides speed by 1 + c dt in each step, but leaves links alone."""
        spec, own = self.spec, bool(self.spec.mass) and not self.tree
        self.native.linear_damping, self.native.angular_damping = (
            math.expm1(min(rate * dt, 40)) / dt * own
            for rate in (spec.linear_damping, spec.angular_damping)
        )

    def drag(self, dt: float) -> tuple[Vec3, Vec3]:
        """The force and torque that damp a link for a step."""
        spec, (velocity, spin) = self.spec, self.velocity()
        rotation = Quaternion(*self.native.rotation.quaternion)
        own = Vec3(*spin).rotated(rotation.inverse())
        momentum = Vec3(*(own.dot(row) for row in spec.inertia)).rotated(rotation)
        force = Vec3(*velocity) * (spec.mass * math.expm1(-spec.linear_damping * dt) / dt)
        return force, momentum * (math.expm1(-spec.angular_damping * dt) / dt)

    def pose(self) -> Any:
        return self.native.translation.to_tuple(), self.native.rotation.quaternion

    def velocity(self) -> Any:
        if self.tree and not self.tree.stirred:
            return self.tree.motions()[self]
        return self.native.linvel.to_tuple(), self.native.angvel.to_tuple()

    def state(self) -> BodyState[Any, Any, Any]:
        sleeping = self.native.is_sleeping and self.spec.kind == "dynamic"
        (position, rotation), (velocity, spin) = self.pose(), self.velocity()
        return BodyState(position, rotation, velocity, spin, sleeping)
