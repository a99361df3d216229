"""The batch: checks what it is given, and hands it to a group of worlds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from physplug.api.types import ArrayLike
from physplug.batch.columns import ActorColumns, Choice, JointColumns
from physplug.batch.loop import LoopedWorlds
from physplug.batch.robots import Variation, pose_joints
from physplug.driver.groups import WorldGroup, WorldGroups
from physplug.driver.specs import Flags, Floats, Ids
from physplug.model import checks
from physplug.model.errors import InvalidValueError, SimulationError
from physplug.model.materials import ALL_CATEGORIES
from physplug.model.scene import Scene
from physplug.robot.linkage import Linkage
from physplug.runtime.arrays import numbers
from physplug.runtime.objects.drives import FIELDS as DRIVE_FIELDS
from physplug.runtime.state.interrupts import finished
from physplug.runtime.stepping import is_plain
from physplug.runtime.system import system
from physplug.runtime.world import MAX_THREADS, LiveWorld

_MAX_WORLDS = 1_000_000
_LEAST_MASS = 1e-30
# Python hears of Ctrl-C between native calls, so one lasts about this many seconds.
_NATIVE_CALL = 0.05


class BatchState(NamedTuple):
    """Arrays with a row for each world and a column for each actor."""

    positions: Floats
    """Of the actors' origins, in m."""
    rotations: Floats
    """Angles in radians, or in 3D quaternions (x, y, z, w)."""
    velocities: Floats
    """Of the centres of mass, in m/s."""
    angular_velocities: Floats
    """In rad/s."""
    sleeping: Flags
    """True where it is asleep."""


class JointReadings(NamedTuple):
    """What a `Joint` reads, with a row for each world and a column for each joint."""

    positions: Floats
    """In radians, or in m for a joint that does not turn."""
    speeds: Floats
    """In rad/s, or in m/s for a joint that does not turn."""
    motor_efforts: Floats
    """NaN on a backend that lacks `joint_loads`."""


class Batch:
    """`worlds` copies of a scene, each of which runs as it would alone.

    Actors and joints are chosen by a list of their names or their indices in the scene; None is all
    that the call can apply to. What is passed in is broadcast to `(worlds, chosen, ...)`.
    """

    def __init__(
        self, scene: Scene[Any], worlds: int, *, backend: str | None = None, threads: int = 1
    ) -> None:
        checks.instance(scene, Scene, "scene")
        self._count = checks.integer(worlds, "worlds", 1, _MAX_WORLDS)
        threads = checks.integer(threads, "threads", 1, MAX_THREADS)
        engine = system(backend)
        model: Any = engine.create_world(scene)
        assert isinstance(model, LiveWorld)
        core = model._core
        self._time_step, self._space = scene.time_step, core.sim.space
        self._actors, self._joints = (
            ActorColumns(core.registry.actors),
            JointColumns(core.registry.joints),
        )
        self._pushes: list[Any] = []
        self._steps_a_call = 1
        self._registry = core.registry
        self._everywhere = np.ones(self._count, np.bool_)
        self._linkages: dict[bytes, Linkage] = {}
        self._variations: dict[str, Variation] = {}
        native = core.sim.driver.extension(WorldGroups)
        self._group: WorldGroup | LoopedWorlds
        if native is not None and is_plain(core):
            self._group = native.replicate(self._count, threads)
        else:
            self._group = LoopedWorlds(
                [engine.create_world(scene) for _ in range(self._count)], threads
            )

    def __len__(self) -> int:
        return self._count

    @property
    def is_native(self) -> bool:
        """Whether the engine runs the whole batch. Otherwise it is a loop in Python."""
        return not isinstance(self._group, LoopedWorlds)

    def step(self, steps: int = 1) -> None:
        """Advance every world by some fixed steps. Added forces act through all of them."""
        left = checks.integer(steps, "steps")
        pushes = self._pushes
        if not left:
            self._pushes = []
        while left:
            count, started = min(left, self._steps_a_call), perf_counter()
            finished(self._steps(pushes, count))
            left -= count
            affordable = int(count * _NATIVE_CALL / (perf_counter() - started + 1e-9))
            self._steps_a_call = max(1, min(4 * count, affordable))

    def _steps(self, pushes: list[Any], count: int) -> Callable[[], None]:
        """A call that takes some steps, and made again after an interrupt takes what is left."""
        group = self._group
        calls: Iterable[Callable[[], None]]
        if isinstance(group, LoopedWorlds):
            calls = [group.steps(pushes, count)]
        else:
            forces = [partial(group.apply_forces, *push) for push in pushes]
            calls = iter([*forces, partial(group.step, self._time_step, count)])

        def take() -> None:
            self._pushes = []
            for call in calls:
                call()

        return take

    def reset(
        self,
        where: ArrayLike | None = None,
        *,
        joints: Choice = None,
        positions: ArrayLike | None = None,
        speeds: ArrayLike | None = None,
    ) -> None:
        """Put the worlds marked True, or all, back to the scene's start, and then as `set_joints`.

        They keep what `set_masses`, `set_friction` and `set_gains` gave them.
        """
        worlds = self._marked(where)
        is_posed = positions is not None or speeds is not None
        pose = self._posing(joints, positions, speeds, worlds) if is_posed else None

        def reset() -> None:
            self._group.reset(worlds)
            for variation in self._variations.values():
                variation.apply(worlds)
            if pose:
                pose()
            for _, forces, torques in self._pushes:
                forces[worlds] = torques[worlds] = 0

        finished(reset)

    def alive(self, actors: Choice = None) -> Flags:
        """False where a trigger has destroyed the actor, which then reads as at rest in place."""
        bodies = self._actors.ids(actors)
        if isinstance(self._group, LoopedWorlds):
            return self._group.alive(bodies)
        return np.ones((self._count, len(bodies)), np.bool_)

    def state(self, actors: Choice = None) -> BatchState:
        """The poses and velocities of these actors in every world."""
        bodies = self._actors.ids(actors)
        state = BatchState(*self._group.read_bodies(bodies))
        for values in state[:4]:
            if world_and_column := _first_wild(values):
                world, column = world_and_column
                raise _blown_up(world, self._actors.label(bodies[column]))
        return state

    def set_state(
        self,
        actors: Choice = None,
        *,
        positions: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        angular_velocities: ArrayLike | None = None,
        where: ArrayLike | None = None,
    ) -> None:
        """Move actors that are not static, in the worlds marked by `where`, or in all."""
        bodies, space = self._actors.ids(actors, "moving"), self._space
        turns = self._optional(rotations, len(bodies), space.identity, "rotations")
        if turns is not None and turns.ndim == 3 and not np.abs(turns).max(axis=2).all():
            raise InvalidValueError("rotations has a zero quaternion; no rotation is (0, 0, 0, 1).")
        write = partial(
            self._group.write_bodies,
            self._marked(where),
            bodies,
            self._optional(positions, len(bodies), space.zero, "positions"),
            turns,
            self._optional(velocities, len(bodies), space.zero, "velocities"),
            self._optional(angular_velocities, len(bodies), space.still, "angular_velocities"),
        )
        finished(write)

    def add_forces(
        self,
        actors: Choice = None,
        *,
        forces: ArrayLike | None = None,
        torques: ArrayLike | None = None,
    ) -> None:
        """Push dynamic actors at their centres of mass, all through the next `step` call."""
        bodies, space = self._actors.ids(actors, "dynamic"), self._space
        pushes = self._array(0 if forces is None else forces, len(bodies), space.zero, "forces")
        turns = self._array(0 if torques is None else torques, len(bodies), space.still, "torques")
        self._pushes.append((bodies, pushes, turns))

    def touching(self, actors: Choice = None) -> Flags:
        """Whether each actor touches another, or overlaps one as or with a sensor."""
        return self._group.touching(self._actors.ids(actors))

    def joints(self, joints: Choice = None) -> JointReadings:
        """The positions, speeds and motor efforts of these joints in every world."""
        ids = self._joints.ids(joints)
        readings = JointReadings(*self._group.read_joints(ids, self._joints.turning[ids]))
        for values in readings[:2]:
            if world_and_column := _first_wild(values):
                world, column = world_and_column
                raise _blown_up(world, self._joints.label(ids[column]))
        return readings

    def set_motors(
        self,
        joints: Choice = None,
        *,
        speeds: ArrayLike | None = None,
        max_efforts: ArrayLike | None = None,
    ) -> None:
        """Retune joints that have a motor in the scene."""
        ids = self._joints.ids(joints, "motorised")
        efforts = self._optional(max_efforts, len(ids), 0.0, "max_efforts")
        if efforts is not None and efforts.min(initial=0) < 0:
            raise InvalidValueError("max_efforts must not be negative.")
        rates = self._optional(speeds, len(ids), 0.0, "speeds")
        finished(partial(self._group.drive_joints, ids, rates, efforts, None))

    def set_targets(self, joints: Choice = None, *, targets: ArrayLike) -> None:
        """Set where the springs of revolute and prismatic joints pull to."""
        ids = self._joints.ids(joints, "sprung")
        aims = self._array(targets, len(ids), 0.0, "targets")
        finished(partial(self._group.drive_joints, ids, None, None, aims))

    def set_joints(
        self,
        joints: Choice = None,
        *,
        positions: ArrayLike | None = None,
        speeds: ArrayLike | None = None,
        where: ArrayLike | None = None,
    ) -> None:
        """Set revolute and prismatic joints, and move the links to match, as a `Robot` does."""
        finished(self._posing(joints, positions, speeds, self._marked(where)))

    def _posing(
        self, joints: Choice, positions: ArrayLike | None, speeds: ArrayLike | None, worlds: Flags
    ) -> Callable[[], None]:
        ids = self._joints.ids(joints, "coordinate")
        if len(set(ids.tolist())) < len(ids):
            raise InvalidValueError("joints has one joint twice.")
        if ids.tobytes() not in self._linkages:
            self._linkages = {ids.tobytes(): Linkage(self._registry, ids.tolist())}
        linkage = self._linkages[ids.tobytes()]
        linkage.require_movable(range(len(ids)))
        given = (
            self._optional(positions, len(ids), 0.0, "positions"),
            self._optional(speeds, len(ids), 0.0, "speeds"),
        )
        return partial(pose_joints, self._group, linkage, ids, given, worlds)

    def set_drives(
        self,
        joints: Choice = None,
        *,
        efforts: ArrayLike | None = None,
        positions: ArrayLike | None = None,
        speeds: ArrayLike | None = None,
    ) -> None:
        """Set these fields of the drives that joints have. Each holds until it is changed."""
        self._registry.sim.requirements.feature("joint_drives")
        ids = self._joints.ids(joints, "driven")
        given = {"position": positions, "speed": speeds, "effort": efforts}
        changes = [
            (DRIVE_FIELDS.index(name), self._array(values, len(ids), 0.0, f"{name}s"))
            for name, values in given.items()
            if values is not None
        ]

        def command() -> None:
            for field, values in changes:
                self._group.command_drives(self._everywhere, ids, field, values)

        finished(command)

    def set_gains(
        self,
        joints: Choice = None,
        *,
        stiffness: ArrayLike | None = None,
        damping: ArrayLike | None = None,
        where: ArrayLike | None = None,
    ) -> None:
        """Set the gains of the drives that joints have in the scene. They outlast a reset."""
        self._registry.sim.requirements.feature("joint_drives")
        ids, given = (
            self._joints.ids(joints, "driven"),
            {"stiffness": stiffness, "damping": damping},
        )
        self._vary(
            ids, {name: values for name, values in given.items() if values is not None}, where
        )

    def set_masses(
        self, actors: Choice = None, *, masses: ArrayLike, where: ArrayLike | None = None
    ) -> None:
        """Set dynamic actors' masses in kg, and inertias in proportion. They outlast a reset."""
        self._vary(self._actors.ids(actors, "dynamic"), {"masses": masses}, where)

    def set_friction(
        self, actors: Choice = None, *, friction: ArrayLike, where: ArrayLike | None = None
    ) -> None:
        """Set the friction of all the shapes of these actors. It outlasts a reset."""
        self._vary(self._actors.ids(actors), {"friction": friction}, where)

    def _vary(self, ids: Ids, given: dict[str, ArrayLike], where: ArrayLike | None) -> None:
        worlds = self._marked(where)
        arrays = {what: self._array(values, len(ids), 0.0, what) for what, values in given.items()}
        for what, values in arrays.items():
            least = _LEAST_MASS if what == "masses" else 0.0
            if values[worlds].min(initial=least) < least:
                bound = "more than 0" if least else "0 or more"
                raise InvalidValueError(f"{what} must be {bound}, not {values[worlds].min():g}.")

        def vary() -> None:
            for what, values in arrays.items():
                if what not in self._variations:
                    self._variations[what] = Variation(self._group, what)
                self._variations[what].take(worlds, ids, values)

        finished(vary)

    def contact_forces(self, actors: Choice = None) -> Floats:
        """What all contacts put on each actor in the last step, friction included, in N."""
        self._registry.sim.requirements.feature("contact_forces")
        return self._group.contact_forces(self._actors.ids(actors))

    def ray_cast(self, starts: ArrayLike, ends: ArrayLike, *, mask: int = ALL_CATEGORIES) -> Floats:
        """How far along each ray its nearest hit is, from 0 to 1. A miss gives 1."""
        mask = checks.integer(mask, "mask", 0, ALL_CATEGORIES)
        first, last = numbers(starts, "starts"), numbers(ends, "ends")
        rays = max((each.shape[-2] for each in (first, last) if each.ndim > 1), default=1)
        zero = self._space.zero
        return self._group.cast_rays(
            self._array(first, rays, zero, "starts"), self._array(last, rays, zero, "ends"), mask
        )

    def _marked(self, where: ArrayLike | None) -> Flags:
        if where is None:
            return self._everywhere
        marks = np.array(where)
        if marks.dtype != np.bool_ or marks.shape != (self._count,):
            raise InvalidValueError(
                f"where must be {self._count} booleans, one for each world, not {where!r:.60}."
            )
        return marks

    def _optional(
        self, values: ArrayLike | None, columns: int, like: Any, what: str
    ) -> Floats | None:
        return None if values is None else self._array(values, columns, like, what)

    def _array(
        self, values: ArrayLike | float, columns: int, like: float | Sequence[float], what: str
    ) -> Floats:
        """A new array of finite numbers, with an entry `like` this for each world and column."""
        given = numbers(values, what)
        array = np.empty(
            (self._count, columns, *([len(like)] if isinstance(like, Sequence) else []))
        )
        try:
            array[...] = given
        except ValueError:
            raise InvalidValueError(
                f"{what} must broadcast to the shape {array.shape}, and {given.shape} does not."
            ) from None
        if _first_wild(array):
            raise InvalidValueError(f"{what} must be finite, and at most {checks.LARGEST:g}.")
        return array

    def __repr__(self) -> str:
        return f"<batch of {self._count} worlds>"


def _first_wild(values: Floats) -> tuple[int, int] | None:
    """The world and column of the first number that is not finite, or is too large."""
    tame = np.abs(values) <= checks.LARGEST
    if np.count_nonzero(tame) == tame.size:
        return None
    world, column = np.argwhere(~tame)[0][:2]
    return int(world), int(column)


def _blown_up(world: int, label: str) -> SimulationError:
    return SimulationError(
        f"World {world} of the batch blew up: the state of {label} is no longer finite. "
        "Reset that world to go on."
    )
