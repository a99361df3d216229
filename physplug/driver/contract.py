"""What a backend implements: the small core that the runtime drives an engine through."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Generic, TypeAlias, TypeVar

from physplug.driver.specs import (
    A,
    BodySpec,
    BodyState,
    BodyStates,
    Floats,
    Ids,
    J,
    JointLoad,
    JointSpec,
    P,
    R,
    ShapeSpec,
    V,
    WorldSpec,
)
from physplug.geometry.solids import Solid, Tensor
from physplug.model.errors import UnsupportedFeatureError

_Extension = TypeVar("_Extension")

TouchTuple: TypeAlias = tuple[int, int, V, V, float, float, float]
"""The fields of a `Touch`."""


class Driver(ABC, Generic[V, R, A, J, P]):
    """One world of one engine. Without type arguments it is 2D.

    The runtime checks every value first, and picks the ids: small integers, counted separately
    for bodies, shapes and joints, and used again after removal. It adds body `GROUND` first,
    removes a body's joints and shapes before the body, and a gear before its joints.

    A change wakes the bodies it concerns, and those that rest on them. A call that raises must
    leave the engine as it was: `InvalidValueError` for what the engine cannot take. Vectors may
    be returned as plain tuples, and 2D rotations need not be wrapped. The engine's memory is
    freed when the driver is collected.

    Five methods are abstract. The others refuse until they are overridden, so a driver leaves out
    those of the features that it lacks.
    """

    def _lacks(self, method: str) -> UnsupportedFeatureError:
        return UnsupportedFeatureError(f"The driver {type(self).__name__} has no {method}.")

    def prepare(self) -> None:
        """Catch up with a batch of changes, for an engine that compiles a model.

        After any `configure`, `add_`, `update_` or `remove_` call, it comes once before the next
        `step`, `native`, query, `save` or `replicate`. All else must work without it. If it
        raises, it is called again the next time.
        """

    def configure(self, world: WorldSpec[V]) -> None:
        """Take changed settings. `skin`, `time_step`, `options` and the mixing rules stay."""
        raise self._lacks("configure")

    @abstractmethod
    def step(self, dt: float) -> None:
        """Advance by `dt` > 0 and clear the applied forces.

        Raise `SimulationError` if the engine gives up. It must not crash on a state that is no
        longer finite, which the runtime finds by reading it.
        """

    @abstractmethod
    def add_body(self, body: int, spec: BodySpec[V, J], state: BodyState[V, R, A]) -> None:
        """Add a body without shapes."""

    def update_body(self, body: int, spec: BodySpec[V, J]) -> None:
        """Anything may change, the kind too. The origin's pose and both velocities stay.

        A body that turns static stops.
        """
        raise self._lacks("update_body")

    def remove_body(self, body: int) -> None:
        """Remove a body that has no shapes or joints left."""
        raise self._lacks("remove_body")

    @abstractmethod
    def pose(self, body: int) -> tuple[V, R]:
        """The position of its origin, and its rotation."""

    def set_pose(self, body: int, position: V, rotation: R) -> None:
        """Teleport a body that is not static. Its joints' angles change by the shortest turn."""
        raise self._lacks("set_pose")

    @abstractmethod
    def velocity(self, body: int) -> tuple[V, A]:
        """Of its centre of mass, and its angular velocity."""

    def set_velocity(self, body: int, velocity: V, angular_velocity: A) -> None:
        """Set both, on a body that is not static."""
        raise self._lacks("set_velocity")

    def is_sleeping(self, body: int) -> bool:
        """False for a body that is not dynamic. A sleeping body has no velocity."""
        return False

    def set_sleeping(self, body: int, sleeping: bool) -> None:
        """Put a dynamic body to sleep, or wake it."""
        if sleeping:
            raise self._lacks("set_sleeping")

    def apply_force(self, body: int, force: V, torque: A, wake: bool = True) -> None:
        """Add to what acts on a dynamic body's centre of mass all through the next step.

        Without `wake`, a sleeping body is passed over and an awake one may still fall asleep.
        """
        raise self._lacks("apply_force")

    def apply_impulse(self, body: int, impulse: V, angular_impulse: A, wake: bool = True) -> None:
        """Change a dynamic body's momentum now. `wake` is as for `apply_force`."""
        raise self._lacks("apply_impulse")

    @abstractmethod
    def add_shape(self, shape: int, body: int, spec: ShapeSpec[P]) -> None:
        """A body that started asleep stays so while it gets its shapes and joints."""

    def update_shape(self, shape: int, spec: ShapeSpec[P]) -> None:
        """Anything may change, and holds at once for contacts that exist."""
        raise self._lacks("update_shape")

    def remove_shape(self, shape: int) -> None:
        """Remove a shape, and its contacts with it."""
        raise self._lacks("remove_shape")

    def add_joint(self, joint: int, spec: JointSpec[V]) -> None:
        """Add a joint of a type that the backend declares."""
        raise self._lacks("add_joint")

    def update_joint(self, joint: int, spec: JointSpec[V]) -> None:
        """Take changed settings, often at every step. Ignore `spec.angle`.

        Type, bodies, axis, ratio and `collide` stay, and so do the anchors, but for the first
        of a mouse or motor joint.
        """
        raise self._lacks("update_joint")

    def remove_joint(self, joint: int) -> None:
        """Remove a joint. Its bodies collide again."""
        raise self._lacks("remove_joint")

    def joint_angle(self, joint: int) -> float:
        """The angle, whole turns included, of a revolute, wheel or universal joint.

        In 2D also of a weld, prismatic or motor joint.
        """
        raise self._lacks("joint_angle")

    def joint_load(self, joint: int) -> JointLoad[V, A]:
        """What the joint bore in the last step."""
        raise self._lacks("joint_load")

    def watch_shape(self, shape: int, watched: bool) -> None:
        """Set whether `watched_touches` covers a shape. A new shape is not watched."""
        if watched:
            raise self._lacks("watch_shape")

    def watched_touches(self) -> Iterable[TouchTuple[V]]:
        """The pairs with a watched shape that touched at any time in the last step.

        That includes a bounce that is already over, pairs asleep, and sensors' overlaps. The
        runtime calls it straight after `step`, and derives begin and end events.
        """
        raise self._lacks("watched_touches")

    def touches(self, body: int | None) -> Iterable[TouchTuple[V]]:
        """The pairs of one body, or of all, that touched when the last step ended, or pushed in it.

        Watched or not, asleep or not, sensors too, but no shape removed since.
        """
        raise self._lacks("touches")

    def native(self, kind: str, index: int) -> object:
        """The engine's own "world" (index 0), "body" or "joint"."""
        raise self._lacks("native")

    def read_bodies(self, bodies: Ids) -> BodyStates:
        """New arrays with the state of one or more bodies. Override the bulk calls for speed."""
        import numpy as np

        rows = [(*self.pose(i), *self.velocity(i), self.is_sleeping(i)) for i in bodies.tolist()]
        *numbers, sleeping = zip(*rows, strict=True)
        p, r, v, w = (np.array(column, dtype=np.float64) for column in numbers)
        return BodyStates(p, r, v, w, np.array(sleeping, dtype=np.bool_))

    def top_speeds(self) -> tuple[float, float] | None:
        """The greatest speed and angular speed of any enabled body. None has them all read."""
        return None

    def set_poses(self, bodies: Ids, positions: Floats, rotations: Floats) -> None:
        """`set_pose` for each row."""
        for body, position, rotation in _rows(bodies, positions, rotations):
            self.set_pose(body, position, rotation)

    def set_velocities(self, bodies: Ids, velocities: Floats, angular_velocities: Floats) -> None:
        """`set_velocity` for each row."""
        for body, velocity, angular_velocity in _rows(bodies, velocities, angular_velocities):
            self.set_velocity(body, velocity, angular_velocity)

    def apply_forces(self, bodies: Ids, forces: Floats, torques: Floats, wake: bool) -> None:
        """`apply_force` for each row."""
        for body, force, torque in _rows(bodies, forces, torques):
            self.apply_force(body, force, torque, wake)

    def apply_impulses(self, bodies: Ids, impulses: Floats, angular: Floats, wake: bool) -> None:
        """`apply_impulse` for each row."""
        for body, impulse, angular_impulse in _rows(bodies, impulses, angular):
            self.apply_impulse(body, impulse, angular_impulse, wake)

    def extension(self, protocol: type[_Extension]) -> _Extension | None:
        """This driver as one of the optional extensions, if it inherits from it."""
        return self if isinstance(self, protocol) else None


Triple: TypeAlias = tuple[float, float, float]
"""A 3D vector, as a plain tuple."""
Driver3D: TypeAlias = Driver[Triple, tuple[float, float, float, float], Triple, Tensor, Solid]
"""Rotations are quaternions (x, y, z, w). Angular velocities and torques are in the world's frame,
and inertias in the body's."""

AnyDriver: TypeAlias = Driver[Any, Any, Any, Any, Any]
"""A driver of either dimension."""


def _rows(bodies: Ids, linear: Floats, angular: Floats) -> Iterable[tuple[int, Any, Any]]:
    turns = angular.tolist() if angular.ndim == 1 else map(tuple, angular.tolist())
    return zip(bodies.tolist(), map(tuple, linear.tolist()), turns, strict=True)
