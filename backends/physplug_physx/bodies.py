"""A body as one of SAPIEN's components. The shim has its state and its shapes.

SAPIEN cannot hang a joint from a static actor, so a static body turns kinematic once it gets one.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from physplug.plugin import BodySpec, InvalidValueError, Quaternion, Tensor, Vec3
from physplug_physx import pointers
from physplug_physx.engine import (
    IDENTITY,
    LARGEST,
    ZERO,
    check,
    from_pose,
    physx,
    sapien,
    shim,
    singles,
    to_pose,
)
from physplug_physx.pace import Pace

_PLANE_LOCKS = [False, False, True, True, True, False]


def check_spec(spec: BodySpec[Any, Any]) -> None:
    check("a centre of mass", spec.center)
    check("a gravity scale", (spec.gravity_scale,))
    check("an inertia", (part for row in spec.inertia for part in row), 1e24)
    if spec.kind == "dynamic" and not 1e-15 < spec.mass < 1e15:
        raise InvalidValueError(f"physx takes masses from 1e-15 to 1e15, not {spec.mass:g}.")


@lru_cache(maxsize=256)
def _principal(inertia: Tensor) -> tuple[tuple[float, ...], Quaternion]:
    """The principal moments, and the rotation to their axes. To PhysX too, 0 is infinite."""
    (a, b, c), (_, d, e), (_, _, f) = inertia
    moments, turn = (a, d, f), IDENTITY
    if max(abs(b), abs(c), abs(e)) > 1e-7 * max(moments):
        values, axes = np.linalg.eigh(np.array(inertia))
        matrix = np.eye(4)
        matrix[:3, :3] = axes * np.sign(np.linalg.det(axes))
        moments, turn = tuple(values.tolist()), from_pose(sapien.Pose(matrix))[1]
    least = max(1e-9 * max(moments), 1e-24)
    return tuple(max(moment, least) if moment > 0 else 0.0 for moment in moments), turn


class Body:
    def __init__(
        self, index: int, spec: BodySpec[Any, Any], core: shim.Scene, planar: bool, asleep: bool
    ) -> None:
        self.id, self.spec, self._core, self._planar = index, spec, core, planar
        self.reaches: dict[int, float] = {}
        """For each of its shapes, how far that goes from the origin."""
        self.joints: dict[int, None] = {}
        self.actor: Any = None
        self.entity: Any = None
        self.live = False
        """Whether PhysX moves it."""
        self.is_link = False
        self.anchored = False
        """Whether it has ever had a joint."""
        self.dozing = asleep
        """Asleep to the user, but out of PhysX, or awake in it until it finds what it touches."""
        self.born_asleep = asleep
        """Until its first step, in which anything near it wakes it."""
        self._pushout_speed, self._brevity, self._least_mass = 0.0, 1.0, 0.0
        self.stirred_at = 0.0
        self.checked_pose = self.pose()

    # Actors

    @property
    def fixed(self) -> bool:
        """Whether its actor is a static one, which costs a step next to nothing."""
        return self.spec.kind == "static" and not self.anchored

    def enter(self, scene: Any, pace: Pace) -> None:
        if self.fixed:
            actor = physx.PhysxRigidStaticComponent()
        else:
            actor = physx.PhysxRigidDynamicComponent()
            actor.sleep_threshold = 0.0
            actor.kinematic = self.spec.kind != "dynamic"
            if self._planar:
                actor.set_locked_motion_axes(_PLANE_LOCKS)
        self.become(actor, pace)
        scene.add_entity(self.entity)
        self.place()

    def become(self, actor: Any, pace: Pace, least_mass: float = 0.0) -> None:
        """Take a new component, which is in no scene yet."""
        self.actor, self.entity = actor, sapien.Entity()
        self._least_mass = least_mass
        self.is_link = isinstance(actor, physx.PhysxArticulationLinkComponent)
        self.live = self.spec.kind == "dynamic"
        self.tune(pace)
        self.entity.add_component(actor)
        self.entity.pose = to_pose(*self.pose())

    def place(self) -> None:
        self._core.place(self.id, self.actor, pointers.behind(self.actor), self.is_link)

    def lift(self) -> None:
        """The first half of leaving. An articulation leaves with the first of its links."""
        self.dozing = self.sleeping
        self._core.lift(self.id)
        self.live = self.is_link = False

    def leave(self) -> None:
        self.entity.remove_from_scene()
        self.actor = self.entity = None

    def tune(self, pace: Pace) -> None:
        if not self.live:
            return
        actor, spec = self.actor, self.spec
        moments, axes = _principal(spec.inertia)
        if self._planar:
            # PhysX applies its locks only after solving, so the other two moments are infinite too.
            moments = 0.0, 0.0, moments[2]
        scale = max(self._least_mass / spec.mass, 1.0)
        actor.mass, actor.inertia = scale * spec.mass, scale * singles(moments)
        actor.cmass_local_pose = to_pose(spec.center, axes)
        actor.max_linear_velocity = actor.max_angular_velocity = 10 * LARGEST
        actor.disable_gravity = spec.gravity_scale == 0
        # PhysX scales a speed by 1 - c h.
        actor.linear_damping = -math.expm1(-spec.linear_damping * pace.substep) / pace.substep
        actor.angular_damping = -math.expm1(-spec.angular_damping * pace.substep) / pace.substep
        self._brevity = pace.brevity
        self.push_out_at(self._pushout_speed)
        solved = actor.articulation if self.is_link else actor
        solved.solver_position_iterations = (
            pace.joint_iterations if self.joints else pace.iterations
        )
        solved.solver_velocity_iterations = pace.velocity_iterations

    def push_out_at(self, speed: float) -> None:
        """PhysX closes an overlap within any step, so a short one would launch a resting stack."""
        self._pushout_speed = speed
        self.actor.max_depenetration_velocity = max(speed * self._brevity, 1e-9)

    @property
    def reach(self) -> float:
        """At most how fast its surface comes nearer to anything, for each rad/s of spin."""
        return max(self.reaches.values(), default=0.0) + math.hypot(*self.spec.center)

    def look_around(self, distance: float) -> None:
        self._core.set_margin(self.id, distance)

    def bounds(self) -> Any:
        """The corners of a box around all its shapes, or None."""
        return self._core.bounds(self.id)

    # State

    def pose(self) -> tuple[Vec3, Quaternion]:
        position, rotation = self._core.pose(self.id)
        return Vec3(*position), Quaternion(*rotation)

    def velocity(self) -> tuple[Vec3, Vec3]:
        velocity, spin = self._core.velocity(self.id)
        return Vec3(*velocity), Vec3(*spin)

    def set_pose(self, position: Vec3, rotation: Quaternion) -> None:
        self._core.set_pose(self.id, position, rotation)
        if self.entity and not self.is_link:
            self.entity.pose = to_pose(position, rotation)

    # Sleep

    @property
    def sleeping(self) -> bool:
        return self.dozing or (self.live and self._core.is_asleep(self.id))

    def wake(self, now: float) -> None:
        if self.born_asleep and self.live:
            self.look_around(0)
        self.stirred_at, self.dozing, self.born_asleep = now, False, False
        if self.live:
            self.actor.wake_up()

    def doze(self) -> None:
        self._core.set_velocity(self.id, ZERO, ZERO)
        self._core.drop_forces(self.id)
        self.dozing = True

    def sleep(self) -> None:
        """Only for a whole island: PhysX would go on moving one sleeper among awake bodies."""
        self.dozing = False
        self.actor.put_to_sleep()
