"""A body as PhysX's actors: one that is solid and, if it has sensors, a ghost that follows it.

SAPIEN cannot hang a joint from a static actor, so a static body turns kinematic once it gets one.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from physplug.plugin import BodySpec, BodyState, InvalidValueError, Quaternion, Tensor, Vec3
from physplug_physx.engine import (
    IDENTITY,
    LARGEST,
    ZERO,
    check,
    from_pose,
    physx,
    sapien,
    singles,
    to_pose,
)
from physplug_physx.pace import Pace
from physplug_physx.shapes import MARGIN, Collider, Shape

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
    """`state` is the truth, but for an enabled dynamic body, whose actor has it."""

    def __init__(self, spec: BodySpec[Any, Any], state: BodyState[Any, Any, Any]) -> None:
        self.spec, self.state = spec, state
        self.shapes: dict[int, Shape] = {}
        self.joints: dict[int, None] = {}
        self.actor: Any = None
        self.ghost: Any = None
        self.entities: list[Any] = []
        self.live = False
        """Whether PhysX moves it."""
        self.anchored = False
        """Whether it has ever had a joint."""
        self.starts_asleep = False
        """Asleep to the user, but awake in PhysX until it has found what it touches."""
        self.born_asleep = state.sleeping
        """Until its first step, in which anything near it wakes it."""
        self.retired: list[Collider] = []
        """Still attached, as SAPIEN cannot take a collider off, but they meet nothing."""
        self.margin = MARGIN
        self._reach = 0.0
        self._filled: dict[Any, None] = {}
        """The actors that have colliders."""
        self._static_bounds: Any = None
        self.stirred_at = 0.0
        self.checked_pose: tuple[Vec3, Quaternion] = state[:2]

    # Actors

    @property
    def fixed(self) -> bool:
        """Whether its solid actor is a static one, which costs a step next to nothing."""
        return self.spec.kind == "static" and not self.anchored

    def enter(self, scene: Any, planar: bool) -> None:
        """Make the solid actor, without shapes."""
        if self.fixed:
            self.actor = self._added(physx.PhysxRigidStaticComponent(), scene)
        else:
            self.actor = self._new_actor(scene, planar)
        self.live = self.spec.kind == "dynamic"
        self.starts_asleep = self.live and self.state.sleeping
        self.set_velocity(self.state.velocity, self.state.angular_velocity)

    def leave(self) -> list[Any]:
        """Take the actors out of the scene, and return all that a stale contact may point at."""
        self.state = self.read()
        remains = [*self.entities, self.actor, self.ghost, *self.retired, *self.colliders()]
        for entity in self.entities:
            entity.remove_from_scene()
        self.actor = self.ghost = None
        self.entities, self.retired, self._filled, self._static_bounds = [], [], {}, None
        self.live = self.starts_asleep = False
        self.margin, self._reach = MARGIN, 0.0
        return remains

    def attach(self, shape: Shape, scene: Any, planar: bool) -> None:
        if shape.spec.sensor and self.ghost is None:
            self.ghost = self._new_actor(scene, planar)
            self.ghost.max_contact_impulse = 0.0
            self.ghost.disable_gravity = True
        actor = self.ghost if shape.spec.sensor else self.actor
        for collider in shape.colliders:
            collider.native.contact_offset = collider.skin + self.margin
            actor.attach(collider.native)
            self._filled[actor] = self._static_bounds = None
            self._reach = max(self._reach, collider.reach)

    @property
    def reach(self) -> float:
        """At most how fast its surface comes nearer to anything, for each rad/s of spin."""
        return self._reach + math.hypot(*self.spec.center)

    def colliders(self) -> Iterator[Collider]:
        return (collider for shape in self.shapes.values() for collider in shape.colliders)

    def _new_actor(self, scene: Any, planar: bool) -> Any:
        actor = physx.PhysxRigidDynamicComponent()
        actor.mass = 1.0  # which also keeps SAPIEN from adding up the shapes' masses
        actor.angular_damping = actor.sleep_threshold = 0.0
        actor.max_angular_velocity = LARGEST
        actor.kinematic = self.spec.kind != "dynamic"
        if planar:
            actor.set_locked_motion_axes(_PLANE_LOCKS)
        return self._added(actor, scene)

    def _added(self, actor: Any, scene: Any) -> Any:
        entity = sapien.Entity()
        entity.add_component(actor)
        entity.pose = self.frame()
        scene.add_entity(entity)
        self.entities.append(entity)
        return actor

    def tune(self, pace: Pace) -> None:
        if not self.live:
            return
        actor, spec = self.actor, self.spec
        moments, axes = _principal(spec.inertia)
        actor.mass, actor.inertia = spec.mass, singles(moments)
        actor.cmass_local_pose = to_pose(spec.center, axes)
        actor.solver_position_iterations, actor.solver_velocity_iterations = pace.iterations, 1
        actor.disable_gravity = spec.gravity_scale == 0
        # PhysX scales a speed by 1 - c h.
        actor.linear_damping = -math.expm1(-spec.linear_damping * pace.substep) / pace.substep
        actor.angular_damping = -math.expm1(-spec.angular_damping * pace.substep) / pace.substep

    def look_ahead(self, margin: float) -> None:
        self.margin = margin
        for collider in self.colliders():
            collider.native.contact_offset = collider.skin + margin

    # State

    def frame(self) -> Any:
        return self.entities[0].pose if self.live else to_pose(*self.state[:2])

    def pose(self) -> tuple[Vec3, Quaternion]:
        return from_pose(self.entities[0].pose) if self.live else self.state[:2]

    def velocity(self) -> tuple[Vec3, Vec3]:
        if not self.live:
            return self.state[2:4]
        actor = self.actor
        return Vec3(*actor.linear_velocity.tolist()), Vec3(*actor.angular_velocity.tolist())

    def velocity_at(self, point: Vec3) -> Vec3:
        (position, rotation), (velocity, spin) = self.pose(), self.velocity()
        return velocity + spin.cross(point - position - self.spec.center.rotated(rotation))

    @property
    def sleeping(self) -> bool:
        return (self.starts_asleep or self.actor.is_sleeping) if self.live else self.state.sleeping

    def read(self) -> BodyState[Any, Any, Any]:
        return BodyState(*self.pose(), *self.velocity(), self.sleeping)

    def set_pose(self, position: Vec3, rotation: Quaternion) -> None:
        self.state = self.state._replace(position=position, rotation=rotation)
        for entity in self.entities:
            entity.pose = to_pose(position, rotation)

    def set_velocity(self, velocity: Vec3, spin: Vec3) -> None:
        if self.live:
            self.actor.linear_velocity = singles(velocity)
            self.actor.angular_velocity = singles(spin)
        else:
            self.state = self.state._replace(velocity=velocity, angular_velocity=spin)

    def after_impulse(self, impulse: Vec3, angular: Vec3) -> tuple[Vec3, Vec3]:
        velocity, spin = self.velocity()
        if angular != ZERO:
            moments, axes = _principal(self.spec.inertia)
            turn = self.pose()[1] * axes
            local = zip(angular.rotated(turn.inverse()), moments, strict=True)
            spin += Vec3(*(part / moment if moment else 0.0 for part, moment in local)).rotated(
                turn
            )
        return velocity + impulse / self.spec.mass, spin

    def glide(self, substep: float) -> None:
        """Send a movable body on its way for one sub-step."""
        position, rotation, velocity, spin, _ = self.state
        position += velocity * substep
        if spin != ZERO:
            rotation = Quaternion.from_axis_angle(spin, spin.length * substep) * rotation
        self.state = BodyState(position, rotation, velocity, spin)
        if position.length < LARGEST:
            for actor in filter(None, (self.actor, self.ghost)):
                actor.kinematic_target = to_pose(position, rotation)

    def haunt(self) -> None:
        """Bring a dynamic body's ghost to where the body is."""
        if self.actor.is_sleeping:
            self.ghost.put_to_sleep()
        else:
            self.entities[1].pose = self.entities[0].pose

    # Sleep

    def wake(self, now: float) -> None:
        self.stirred_at, self.starts_asleep, self.born_asleep = now, False, False
        if self.live:
            self.actor.wake_up()
        elif self.state.sleeping:
            self.state = self.state._replace(sleeping=False)

    def doze(self) -> None:
        self.set_velocity(ZERO, ZERO)
        self.state, self.starts_asleep = BodyState(*self.pose(), ZERO, ZERO, True), self.live

    def sleep(self) -> None:
        """Only for a whole island: PhysX would go on moving one sleeper among awake bodies."""
        self.starts_asleep = False
        for actor in filter(None, (self.actor, self.ghost)):
            actor.put_to_sleep()

    def bounds(self) -> Any:
        """The corners of a box around all its colliders, or None."""
        if self._static_bounds or not self._filled:
            return self._static_bounds
        corners = np.concatenate([actor.get_global_aabb_fast() for actor in self._filled])
        box = corners.min(axis=0), corners.max(axis=0)
        if self.spec.kind == "static":
            self._static_bounds = box
        return box
