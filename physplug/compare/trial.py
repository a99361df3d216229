"""One run of a comparison, watched from inside the engine's process."""

from __future__ import annotations

import math
import pickle
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from physplug.api.actor import DynamicActor
from physplug.api.events import Contact, ContactBegin, ContactEnd
from physplug.api.types import Floats
from physplug.api.world import AnyWorld
from physplug.execution.subject import DEFAULT_SECONDS, play
from physplug.model.errors import PhysplugWarning
from physplug.model.scene import Scene
from physplug.recording.energy import energy_of
from physplug.recording.frames import AnyActor, Cast, Frame, Indices
from physplug.recording.measures import Gauges, Measure
from physplug.recording.recording import Recording, stacked
from physplug.recording.tracks import Body

DEFAULT_TOLERANCE = 0.05
"""In metres."""

# A long or crowded run keeps every second frame, then every fourth, to stay within these.
_MOST_FRAMES, _FEWEST_FRAMES, _MOST_POSES = 1300, 160, 400_000
# Contacts, masses and joints' errors are slow to read, so a world with more actors and joints than
# this has them read less often.
_MOST_READS_A_FRAME = 40
_MOST_FRAMES_UNREAD = 9
# No backend's default is higher, so a multiple of this is finer on all of them.
_USUAL_SUBSTEPS = 4


class Variation(NamedTuple):
    """How a rerun differs from the run itself."""

    nudge: float = 0.0
    """The speed added to each actor as it starts, in tolerances a second."""
    refinement: int = 1
    """How many times finer the step is."""


PLAIN = Variation()
RERUNS = (Variation(0.01), Variation(0.05), Variation(0.03, 2), Variation(0.0, 3))


class Touch(NamedTuple):
    """Two actors, by column, and the time for which they touched."""

    first: int
    second: int
    start: float
    end: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    recording: Recording
    ticks: Indices
    """The step of each frame. The steps of a rerun with a finer time step count as their share."""
    bodies: Sequence[Body]
    joint_positions: Floats
    motor_impulses: Floats
    """Each joint's effort, summed over time."""
    measures: Mapping[str, float] = field(default_factory=dict)
    step_seconds: float | None = None
    warnings: Sequence[str] = ()
    approximated: Sequence[str] = ()
    # Reruns leave these out.
    energy: Floats
    touches: Sequence[Touch] = ()
    deepest_overlap: float | None = None
    worst_joint_error: float | None = None


def run_trial(
    pickled: bytes,
    backend: str,
    variation: Variation,
    seconds: float | None,
    tolerance: float | None,
) -> Trial:
    subject, measures = pickle.loads(pickled)
    splits = 1
    if isinstance(subject, Scene):
        # A function's hooks and loops count steps, so it gets more substeps in place of this.
        steps = round((DEFAULT_SECONDS if seconds is None else seconds) / subject.time_step)
        seconds, splits = steps * subject.time_step, variation.refinement
        subject = subject.replace(time_step=subject.time_step / splits)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", PhysplugWarning)
        watcher, returned = play(
            subject,
            backend,
            seconds,
            lambda world: _Watcher(world, variation, splits, tolerance, measures),
        )
    ours = [each.message for each in caught if isinstance(each.message, PhysplugWarning)]
    return watcher.finish(returned, ours)


class _Sample(NamedTuple):
    tick: int
    frame: Frame
    joint_positions: list[float]
    motor_impulses: list[float]
    energy: float


class _Watcher:
    def __init__(
        self,
        world: AnyWorld,
        variation: Variation,
        splits: int,
        tolerance: float | None,
        measures: Mapping[str, Measure],
    ) -> None:
        self._world, self._variation, self._splits = world, variation, splits
        self._detailed = variation == PLAIN
        usual = DEFAULT_TOLERANCE * world.units_per_meter
        self._nudge = variation.nudge * min(usual, usual if tolerance is None else tolerance)
        self._cast: Cast | None = None
        self._bodies: list[Body] = []
        self._masses: dict[AnyActor, Body] = {}
        self._nudged = self._steps = self._frames = 0
        self._stride = 1
        self._samples: list[_Sample] = []
        self._impulses: dict[Any, float] = {}
        self._substeps: int | None = -1
        self._step_began = self._step_seconds = self._step_start_time = 0.0
        self._overlap = self._joint_error = 0.0
        self._touching: dict[frozenset[object], tuple[AnyActor, AnyActor, float]] = {}
        self._touched: list[tuple[AnyActor, AnyActor, float, float]] = []
        self._sees_contacts = self._detailed and world.supports("contact_events")
        self._sees_loads = world.supports("joint_loads")
        world.after_step(self._after_step)
        self._gauges = Gauges(world, measures)
        world.before_step(self._before_step)
        if self._sees_contacts:
            world.on(ContactBegin, self._contact_began)
            world.on(ContactEnd, self._contact_ended)

    def _before_step(self, world: AnyWorld) -> None:
        if not self._samples:
            self._sample()
        if self._nudge:
            self._nudge_newcomers()
        if self._variation.refinement != self._splits and world.substeps != self._substeps:
            finer = (world.substeps or _USUAL_SUBSTEPS) * self._variation.refinement
            world.substeps = self._substeps = min(finer, 10_000)
        self._step_start_time = world.time
        self._step_began = time.process_time()

    def _after_step(self, world: AnyWorld) -> None:
        self._step_seconds += time.process_time() - self._step_began
        self._steps += 1
        dt = world.time - self._step_start_time
        for joint in world.joints if self._sees_loads else ():
            if getattr(joint.description, "motor", None) is not None:
                self._impulses[joint] = self._impulses.get(joint, 0.0) + joint.motor_effort * dt
        if self._steps % (self._splits * self._stride) == 0:
            self._sample()

    def _updated_cast(self) -> Cast:
        if self._cast is None:
            self._cast = Cast(self._world)
        self._cast.update()
        if len(self._bodies) < len(self._cast.actors):
            self._bodies += map(Body.of, list(self._cast.actors)[len(self._bodies) :])
        return self._cast

    def _nudge_newcomers(self) -> None:
        actors = self._updated_cast().actors
        if self._nudged == len(actors):
            return
        random = np.random.default_rng([self._nudged, RERUNS.index(self._variation)])
        for actor in list(actors)[self._nudged :]:
            # A push and not a shift, which would start it inside whatever it rests on.
            push = random.normal(size=self._world.dimensions)
            if isinstance(actor, DynamicActor) and actor.alive and not actor.sleeping:
                actor.velocity += push * self._nudge / np.linalg.norm(push)
        self._nudged = len(actors)

    def _sample(self) -> None:
        world, joints = self._world, self._world.joints
        frame = self._updated_cast().frame()
        unread = (len(frame.columns) + len(joints)) // _MOST_READS_A_FRAME
        thorough = (self._frames - 1) % (1 + min(unread, _MOST_FRAMES_UNREAD)) == 0
        self._frames += 1
        if thorough:
            self._masses.clear()
        self._samples.append(
            _Sample(
                self._steps // self._splits,
                frame,
                [joint.position for joint in joints],
                [self._impulses.get(joint, math.nan) for joint in joints],
                energy_of(world, self._masses) if self._detailed else math.nan,
            )
        )
        if self._detailed and self._steps and thorough:
            self._joint_error = max([self._joint_error, *(joint.error for joint in joints)])
            contacts = world.contacts if self._sees_contacts else ()
            self._overlap = max([self._overlap, *(-contact.separation for contact in contacts)])
        room = min(_MOST_FRAMES, max(_FEWEST_FRAMES, _MOST_POSES // (len(self._bodies) or 1)))
        if len(self._samples) > room and len(self._samples) % 2:
            self._stride *= 2
            self._samples = self._samples[::2]

    def _contact_began(self, contact: Contact[Any, Any, Any]) -> None:
        shapes = frozenset((contact.first_shape, contact.second_shape))
        self._overlap = max(self._overlap, -contact.separation)
        self._touching[shapes] = contact.first, contact.second, self._step_start_time

    def _contact_ended(self, contact: Contact[Any, Any, Any]) -> None:
        if begun := self._touching.pop(
            frozenset((contact.first_shape, contact.second_shape)), None
        ):
            self._touched.append((*begun, self._world.time))

    def finish(self, returned: Mapping[str, object], warned: list[PhysplugWarning]) -> Trial:
        if not self._samples or self._samples[-1].tick != self._steps // self._splits:
            self._sample()
        cast, samples = self._updated_cast(), self._samples
        recording = stacked(
            cast.scene, self._world.backend, [each.frame for each in samples], cast.changes
        )
        readings = np.full((2, *recording.joints_alive.shape), np.nan)
        for row, each in enumerate(samples):
            readings[:, row, each.frame.joint_columns] = each.joint_positions, each.motor_impulses
        touches = [*self._touched, *((*begun, math.inf) for begun in self._touching.values())]
        return Trial(
            recording=recording,
            ticks=np.array([each.tick for each in samples], np.intp),
            bodies=self._bodies,
            joint_positions=readings[0],
            motor_impulses=readings[1],
            measures=self._gauges.read(returned),
            step_seconds=self._step_seconds / self._steps if self._steps else None,
            warnings=list(dict.fromkeys(map(str, warned))),
            approximated=sorted({each.approximated for each in warned if each.approximated}),
            energy=np.array([each.energy for each in samples]),
            touches=[
                Touch(cast.actors[first], cast.actors[second], start, end)
                for first, second, start, end in touches
                if first in cast.actors and second in cast.actors
            ],
            deepest_overlap=self._overlap if self._sees_contacts else None,
            worst_joint_error=self._joint_error if cast.joints else None,
        )
