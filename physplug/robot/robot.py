"""A world's joints as one robot."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from physplug.api.actor import Actor
from physplug.api.joint import Joint
from physplug.api.types import ArrayLike, RotationLike, VectorLike
from physplug.api.world import World
from physplug.driver.specs import BodyStates, Floats
from physplug.model import checks
from physplug.model.errors import InvalidValueError, NotFoundError, suggestion
from physplug.model.keyframes import Keyframe
from physplug.robot import rows
from physplug.robot.linkage import COORDINATES, Linkage, followers
from physplug.runtime.arrays import rows_of
from physplug.runtime.handles import own
from physplug.runtime.objects import drives
from physplug.runtime.objects.actors import LiveActor
from physplug.runtime.objects.joints import LiveJoint
from physplug.runtime.world import LiveWorld

ByJoint: TypeAlias = ArrayLike | float | Mapping[str, float]
"""A number for each joint in order, one for all of them, or some by name."""

_FLOAT = np.dtype(np.float64)
_UNCHANGED = 1e-9


class Robot:
    """Some revolute and prismatic joints of a world, read, set and driven as arrays.

    By default they are all whose names start with `prefix`, in creation order, but for those that
    mimic another: the first of a `Gear`. A mimic joint follows its leader in all that is set here.
    """

    def __init__(
        self,
        world: World[Any, Any, Any],
        joints: Sequence[str | Joint[Any, Any, Any]] | None = None,
        *,
        prefix: str = "",
    ) -> None:
        if not isinstance(world, LiveWorld):
            raise InvalidValueError(f"Robot takes a world, not {world!r:.60}.")
        checks.instance(prefix, str, "prefix")
        self._world, self._registry, self._sim = world, world._registry, world._sim
        self._prefix = prefix
        self._joints = tuple(self._all() if joints is None else self._chosen(joints))
        if not self._joints:
            named = f" whose name starts with {prefix!r}" if prefix else ""
            raise InvalidValueError(f"The robot has no revolute or prismatic joint{named}.")
        self._all_ids = drives.JointIds(self._joints)
        self._driven = drives.JointIds([j for j in self._joints if j.drive] or self._joints)
        self._kept: tuple[object, list[Any], Linkage] | None = None

    def _all(self) -> list[LiveJoint]:
        joints = self._registry.joints
        mimics = followers({id_: joint._record.spec for id_, joint in joints.items()})
        return [
            joint
            for id_, joint in joints.items()
            if joint.type in COORDINATES
            and id_ not in mimics
            and (joint.name or "").startswith(self._prefix)
        ]

    def _chosen(self, given: Any) -> list[LiveJoint]:
        joints = []
        for each in checks.sequence(given, "joints"):
            found = self._world.joint(self._prefix + each) if isinstance(each, str) else each
            joint = own(self._registry, found, LiveJoint, "Each of joints")
            if joint.type not in COORDINATES:
                raise InvalidValueError(
                    f"A robot's joints are revolute or prismatic, and {joint._label()} is not."
                )
            if joint in joints:
                raise InvalidValueError(f"joints has {joint._label()} twice.")
            joints.append(joint)
        return joints

    @property
    def joints(self) -> Sequence[Joint[Any, Any, Any]]:
        """Its joints, in the order of all its arrays but those of `drive`."""
        return self._joints

    @property
    def driven(self) -> Sequence[Joint[Any, Any, Any]]:
        """Those that had a drive when it was made, or all if none had: the order of `drive`."""
        return self._driven.joints

    @property
    def links(self) -> Sequence[Actor[Any, Any, Any]]:
        """All the actors that are jointed into it, each after the one that it hangs on."""
        return [self._registry.actors[body] for body in self._linkage().bodies.tolist()]

    @property
    def limits(self) -> Floats:
        """A row of the lower and upper limit for each joint, infinite where it has none."""
        return np.array([joint.limits or (-math.inf, math.inf) for joint in self._joints])

    @property
    def positions(self) -> Floats:
        """In radians or m. Setting them moves the links to match, and keeps the speeds."""
        return self._read(self._all_ids)[0]

    @positions.setter
    def positions(self, positions: ByJoint) -> None:
        self.set_state(positions=positions)

    @property
    def speeds(self) -> Floats:
        """In rad/s or m/s. Setting them gives the links the velocities to match."""
        return self._read(self._all_ids)[1]

    @speeds.setter
    def speeds(self, speeds: ByJoint) -> None:
        self.set_state(speeds=speeds)

    @property
    def efforts(self) -> Floats:
        """What each joint's drive and motor gave in the last step, in N·m or N."""
        return np.array([joint.motor_effort for joint in self._joints])

    def _read(self, chosen: drives.JointIds) -> tuple[Floats, Floats]:
        ids, native = chosen.ids(), self._sim.joint_arrays
        if native is not None:
            positions, speeds = native.read_joints(ids)
            if math.isfinite(positions.dot(speeds)):
                return positions, speeds
        readings = np.array([(joint.position, joint.speed) for joint in chosen.joints])
        return readings[:, 0], readings[:, 1]

    def _column(self, name: str, among: Sequence[LiveJoint]) -> int:
        names = [joint.name for joint in among]
        for full in (self._prefix + name, name):
            if full in names:
                return names.index(full)
        if any(self._registry.joints.having("name", full) for full in (self._prefix + name, name)):
            some = "joints" if among is self._joints else "driven joints"
            raise NotFoundError(f"The joint {name!r} is not one of the robot's {some}.")
        hint = suggestion(name, filter(None, names))
        raise NotFoundError(f"The robot has no such joint as {name!r}.{hint}")

    def _values(self, given: Any, among: Sequence[LiveJoint], present: Any, what: str) -> Floats:
        if not isinstance(given, Mapping):
            return rows_of(given, len(among), (), what)
        values: Floats = np.array(present(), float)
        for name, value in given.items():
            column = self._column(checks.instance(name, str, "a joint's name"), among)
            values[column] = checks.number(value, f"{what} of {name!r}")
        return values

    def drive(
        self,
        *,
        efforts: ByJoint | None = None,
        positions: ByJoint | None = None,
        speeds: ByJoint | None = None,
        stiffness: ByJoint | None = None,
        damping: ByJoint | None = None,
    ) -> None:
        """Set these fields of the drives of `driven`. Each holds until it is changed."""
        changes = [] if efforts is None else [self._change(4, efforts)]
        if not (positions is speeds is stiffness is damping is None):
            others = enumerate((positions, speeds, stiffness, damping))
            changes += [self._change(field, given) for field, given in others if given is not None]
        drives.command(self._registry, self._driven, changes)

    def _change(self, field: int, given: Any) -> drives.Change:
        joints, name = self._driven.joints, drives.FIELDS[field]
        if type(given) is np.ndarray and given.shape == (len(joints),) and given.dtype is _FLOAT:
            # A controller's way. The length is small only if all are finite.
            listed = given.tolist()
            if name not in drives.GAINS and math.hypot(*listed) < checks.LARGEST:
                return field, given, listed
        what = name if name in drives.GAINS else f"{name}s"
        values = self._values(
            given, joints, lambda: [getattr(j.drive, name, 0.0) for j in joints], what
        )
        if name in drives.GAINS and values.min() < 0:
            raise InvalidValueError(f"{what} must be 0 or more, not {values.min():g}.")
        return field, np.ascontiguousarray(values), values.tolist()

    def _linkage(self) -> Linkage:
        """Made again once the world's joints, or the links' masses, have changed."""
        ids, joints, actors = (
            self._all_ids.ids(),
            tuple(self._registry.joints.values()),
            self._registry.actors,
        )
        if self._kept is not None and self._kept[0] == joints:
            _, specs, linkage = self._kept
            if (
                specs == [actors[body]._record.spec for body in linkage.bodies.tolist()]
                and not linkage.idle
            ):
                return linkage
        linkage = Linkage(self._registry, ids.tolist())
        self._kept = (
            joints,
            [actors[body]._record.spec for body in linkage.bodies.tolist()],
            linkage,
        )
        return linkage

    def _tree_and_states(self) -> tuple[Linkage, BodyStates]:
        linkage = self._linkage()
        linkage.require_movable()
        states = BodyStates._make(part[None] for part in self._sim.read(linkage.bodies))
        return linkage, rows.in_space(states)

    def set_state(
        self,
        *,
        positions: ByJoint | None = None,
        speeds: ByJoint | None = None,
        root_position: VectorLike | None = None,
        root_rotation: RotationLike | None = None,
        root_velocity: VectorLike | None = None,
        root_angular_velocity: RotationLike | None = None,
    ) -> None:
        """Set the joints, and the root of a robot that floats, and move all the links to match."""
        root, given = (root_position, root_rotation, root_velocity, root_angular_velocity), {}
        if any(part is not None for part in root):
            floating = self._linkage().floating
            if len(floating) != 1:
                raise InvalidValueError(
                    f"The robot has {len(floating)} roots that can move, and a pose is for one."
                )
            given[floating[0]] = self._state_parts(*root)
        self._place(positions, speeds, given)

    def apply(self, keyframe: Keyframe) -> None:
        """Take the positions, speeds, poses and controls of one of a scene's `keyframes`."""
        checks.instance(keyframe, Keyframe, "keyframe")
        names = {joint.name for joint in self._joints}
        positions, speeds = (
            {name: value for name, value in given.items() if {name, self._prefix + name} & names}
            for given in (
                keyframe.positions,
                dict.fromkeys(keyframe.positions, 0.0) | dict(keyframe.speeds),
            )
        )
        links, space = {link.name: link for link in self.links}, self._sim.space
        given = {}
        for pose in keyframe.poses:
            if link := links.get(self._prefix + pose.actor) or links.get(pose.actor):
                given[link._id] = self._state_parts(  # type: ignore[attr-defined]
                    space.widened(pose.position, "position"),
                    pose.rotation or space.identity,
                    space.widened(pose.velocity, "velocity"),
                    pose.angular_velocity or space.still,
                )
        commands: dict[str, dict[str, float]] = {}
        for joint in self._driven.joints:
            name = joint.name or ""
            own = name.removeprefix(self._prefix)
            control = keyframe.controls.get(name, keyframe.controls.get(own, 0.0))
            if command := _commanded(joint.properties, control):
                commands.setdefault(f"{command[0]}s", {})[name] = command[1]
        self._place(positions, speeds, given, closed=True)
        if commands:
            self.drive(**commands)

    def _state_parts(
        self, position: Any, rotation: Any, velocity: Any, spin: Any
    ) -> list[Floats | None]:
        space = self._sim.space
        given = position, rotation, velocity, spin
        checked = (
            space.zero if position is None else space.vector(position, "root_position"),
            space.identity if rotation is None else space.rotation(rotation, "root_rotation"),
            space.zero if velocity is None else space.vector(velocity, "root_velocity"),
            space.still if spin is None else space.angular(spin, "root_angular_velocity"),
        )
        parts: Any = rows.in_space(
            BodyStates._make(np.array(part, float) for part in (*checked, 0))
        )
        return [None if old is None else new for old, new in zip(given, parts, strict=False)]

    def _place(
        self,
        positions: Any,
        speeds: Any,
        given: Mapping[int, Sequence[Floats | None]],
        closed: bool = False,
    ) -> None:
        """`closed` says that these positions keep any loop closed, as a keyframe's do."""
        self._sim.require_unlocked()
        linkage, states = self._tree_and_states()
        joints = [self._registry.joints[id_] for id_ in linkage.joints.tolist()]
        goals, present = list(self._read(drives.JointIds(joints))), self._read(self._all_ids)
        for i, (values, what) in enumerate(((positions, "positions"), (speeds, "speeds"))):
            if values is not None:
                wanted = self._values(values, self._joints, present[i].copy, what)
                moves = wanted - present[i]
                if not closed:
                    linkage.require_movable(np.flatnonzero(abs(moves) > _UNCHANGED).tolist())
                goals[i] = goals[i] + linkage.gains @ moves
        states = linkage.placed(states, goals[0], goals[1], given)
        if self._sim.space.dimensions == 2:
            states = rows.in_plane(states)
        links = [self._registry.actors[body] for body in linkage.bodies.tolist()]
        moving = [column for column, link in enumerate(links) if link.kind != "static"]
        p, r, v, w = (part[0, moving] for part in states[:4])

        def write() -> None:
            for joint in joints:
                joint._keep()
            self._world.set_state(
                [links[column] for column in moving],
                positions=p,
                rotations=r,
                velocities=v,
                angular_velocities=w,
            )
            for joint, angle in zip(joints, goals[0].tolist(), strict=True):
                joint._count_turns(angle)

        self._sim.journal.change(write)

    def _link(self, link: str | Actor[Any, Any, Any]) -> LiveActor:
        found = self._world.actor(self._prefix + link) if isinstance(link, str) else link
        actor = own(self._registry, found, LiveActor, "link")
        if actor._id not in self._linkage().columns:
            raise InvalidValueError(f"The robot has no such link as {actor._label()}.")
        return actor

    def jacobian(self, link: str | Actor[Any, Any, Any], point: VectorLike | None = None) -> Floats:
        """How a link moves with each joint while the root is held, in the world's axes.

        The rows are the velocity of `point`, in the link's frame and by default its origin,
        and then the angular velocity: 6 in all, or in 2D 3.
        """
        space, actor = self._sim.space, self._link(link)
        place = rows.widened(space.zero if point is None else space.vector(point, "point"))
        linkage, states = self._tree_and_states()
        jacobian: Floats = linkage.jacobian(states, actor._id, np.array(place))[0]
        return jacobian if space.dimensions == 3 else jacobian[[0, 1, 5]]

    def gravity_torques(self) -> Floats:
        """The effort of each joint, in N·m or N, that holds its links up while the root is held."""
        linkage, states = self._tree_and_states()
        torques: Floats = linkage.gravity_efforts(
            states, np.array(rows.widened(self._world.gravity))
        )[0]
        return torques

    def contact_force(self, link: str | Actor[Any, Any, Any]) -> Any:
        """What all contacts put on a link in the last step, friction included, in N."""
        return drives.contact_force(self._registry, self._link(link))

    def __repr__(self) -> str:
        return f"<robot of {len(self._joints)} joints>"


def _commanded(actuator: Mapping[str, Any], control: float) -> tuple[str, float] | None:
    """The field of its drive that the actuator in a joint's properties sets, and its value."""
    if actuator.get("control") not in ("effort", "position", "speed"):
        return None
    lower, upper = actuator.get("control_range", (-math.inf, math.inf))
    value = actuator.get("control_scale", 1.0) * min(max(control, lower), upper)
    return actuator["control"], value + actuator.get("control_offset", 0.0)
