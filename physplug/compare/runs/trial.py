"""One run of a comparison, watched from inside the engine's process."""

from __future__ import annotations

import math
import pickle
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from physplug.api.actor import DynamicActor
from physplug.api.events import Contact, ContactBegin, ContactEnd
from physplug.api.types import Floats
from physplug.api.world import AnyWorld
from physplug.compare.runs.columns import WORLD_SETTINGS, Settings
from physplug.compare.runs.counting import StepCounting
from physplug.execution.subject import DEFAULT_SECONDS, play
from physplug.model.errors import InvalidValueError, PhysplugWarning
from physplug.model.scene import Scene
from physplug.recording.energy import energy_of
from physplug.recording.frames import AnyActor, Cast, Frame, Indices
from physplug.recording.measures import Gauges, Measure
from physplug.recording.recording import Recording, stacked
from physplug.recording.tracks import Body, identities
from physplug.runtime.state.scenes import space_of

# A long or crowded run keeps every second frame, then every fourth, to stay within these.
_MOST_FRAMES, _FEWEST_FRAMES, _MOST_POSES = 1300, 160, 400_000
# Contacts, masses and joints' errors are slow to read, so a world with more actors and joints than
# this has them read less often.
_MOST_READS_A_FRAME = 40
_MOST_FRAMES_UNREAD = 9
_LIVE_SETTINGS = ("substeps", "iterations", "sleep")
"""A function may set these on its world at any time, so a run's own are put back before a step."""
# Damping forgets a single nudge, so what moves is nudged again this often in a run.
_NUDGES = 6
_LATER_NUDGE = 0.5
_MOVING = 30.0
"""In nudges. What is slower is left to fall asleep."""


class Nudge(NamedTuple):
    """Small pushes, in directions that `seed` picks."""

    seed: int
    speeds: Mapping[tuple[str | None, int], float]
    """By each actor's identity."""
    seconds: float
    """How long the run is."""


class Run(NamedTuple):
    """What to run, besides the subject and the backend."""

    settings: Settings = {}
    seconds: float | None = None
    nudge: Nudge | None = None
    detailed: bool = False
    """Whether to watch contacts and energy too, which is slow."""
    measured: bool = True
    """A run that is cut short takes no measures."""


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
    """The step of each frame. They are the scene's own steps, whatever the run's."""
    bodies: Sequence[Body]
    sizes: Sequence[float]
    """Each actor's mean width, or 0 if it has no shape."""
    joint_positions: Floats
    motor_impulses: Floats
    """Each joint's effort, summed over time."""
    measures: Mapping[str, float] = field(default_factory=dict)
    step_seconds: float | None = None
    warnings: Sequence[str] = ()
    approximated: Sequence[str] = ()
    spent: Floats
    """The processor time of all steps up to each frame."""
    cost: float = 0.0
    """The processor time of the whole run, with watching it."""
    driven: bool = False
    """Whether a function stepped the world itself, so that the run cannot be cut short."""
    counts_steps: bool = False
    """Whether a function's loops, hooks or forces would act otherwise at another time step."""
    adapts: bool = False
    """Whether it reads the time step, and so may count its steps by that."""
    # Only a detailed run has these.
    energy: Floats
    touches: Sequence[Touch] = ()
    deepest_overlap: float | None = None
    worst_joint_error: float | None = None


def run_trial(pickled: bytes, backend: str, run: Run) -> Trial:
    began = time.process_time()
    subject, measures = pickle.loads(pickled)
    seconds, settings = run.seconds, _Settings(backend, run.settings)
    if isinstance(subject, Scene):
        steps = round((DEFAULT_SECONDS if seconds is None else seconds) / subject.time_step)
        seconds = steps * subject.time_step

    counting = StepCounting()

    def watch(world: AnyWorld) -> _Watcher:
        watcher = _Watcher(world, run, settings.share, measures if run.measured else {})
        if not isinstance(subject, Scene):
            counting.watch(world, world.time_step / settings.share)
        return watcher

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", PhysplugWarning)
        watcher, returned = play(
            subject, backend, seconds, watch, adjust=settings.adjust, built=_Watcher.built
        )
    ours = [each.message for each in caught if isinstance(each.message, PhysplugWarning)]
    return replace(
        watcher.finish(returned, ours),
        counts_steps=counting.noticed or settings.restored,
        adapts=counting.read_time_step and not settings.restored,
        cost=time.process_time() - began,
    )


class _Settings:
    """Puts a run's settings in place of those that a world is created with."""

    def __init__(self, backend: str, settings: Settings) -> None:
        self._backend, self._settings = backend, settings
        self.share = Fraction(1)
        """The latest world's time step, over the scene's own."""
        self.restored = False
        """Whether a world came from a snapshot, which has a time step that cannot be changed."""

    def adjust(self, scene: Any, options: dict[str, Any]) -> dict[str, Any]:
        given: dict[str, Any] = dict(self._settings)
        if scene is not None and not isinstance(scene, Scene):
            self.restored = True
            return options | {name: given[name] for name in given if name not in _LIVE_SETTINGS}
        scene = scene or Scene()
        if "time_step" in given:
            self.share = _share(given["time_step"], options.get("time_step", scene.time_step))
        if own := {name: given.pop(name) for name in self._settings if name not in WORLD_SETTINGS}:
            others = options.get("backend_options", scene.backend_options)
            given["backend_options"] = {
                **others,
                self._backend: {**others.get(self._backend, {}), **own},
            }
        return options | given


def _share(time_step: float, own: float) -> Fraction:
    share = Fraction(time_step / own).limit_denominator(4096)
    if abs(share * own - time_step) > 1e-9 * time_step:
        raise InvalidValueError(
            f"Steps of {time_step:g} s do not meet the scene's steps of {own:g} s. "
            "Give a time_step as a fraction, such as 1/240."
        )
    return share


class _Sample(NamedTuple):
    tick: int
    frame: Frame
    joint_positions: list[float]
    motor_impulses: list[float]
    energy: float
    spent: float


class _Watcher:
    def __init__(
        self, world: AnyWorld, run: Run, share: Fraction, measures: Mapping[str, Measure]
    ) -> None:
        self._world, self._nudge, self._detailed = world, run.nudge, run.detailed
        self._ticks_a_frame, self._steps_a_frame = share.numerator, share.denominator
        self._held = [(name, run.settings[name]) for name in _LIVE_SETTINGS if name in run.settings]
        self._cast: Cast | None = None
        self._bodies: list[Body] = []
        self._masses: dict[AnyActor, Body] = {}
        self._nudges: list[float] = []
        self._next_nudge = math.inf
        self._steps = self._frames = 0
        self._stride = 1
        self._samples: list[_Sample] = []
        self._impulses: dict[Any, float] = {}
        self._motors: list[Any] = []
        self._step_began = self._step_seconds = self._step_start_time = 0.0
        self._overlap = self._joint_error = 0.0
        self._touching: dict[frozenset[object], tuple[AnyActor, AnyActor, float]] = {}
        self._touched: list[tuple[AnyActor, AnyActor, float, float]] = []
        self._sees_contacts = self._detailed and world.supports("contact_events")
        self._sees_loads = world.supports("joint_loads")
        self._random = np.random.default_rng(run.nudge.seed if run.nudge else 0)
        world.after_step(self._after_step)
        self._gauges = Gauges(world, measures)
        world.before_step(self._before_step)
        if self._sees_contacts:
            world.on(ContactBegin, self._contact_began)
            world.on(ContactEnd, self._contact_ended)
        self._driven = False

    def built(self) -> None:
        self._driven = self._steps > 0

    @property
    def _tick(self) -> int:
        return self._steps * self._ticks_a_frame // self._steps_a_frame

    def _before_step(self, world: AnyWorld) -> None:
        if not self._samples:
            self._sample()
        if self._nudge:
            self._push(self._nudge)
        for name, value in self._held:
            if getattr(world, name) != value:
                setattr(world, name, value)
        self._step_start_time = world.time
        self._step_began = time.process_time()

    def _after_step(self, world: AnyWorld) -> None:
        self._step_seconds += time.process_time() - self._step_began
        self._steps += 1
        dt = world.time - self._step_start_time
        if self._sees_loads and (self._steps - 1) % self._steps_a_frame == 0:
            self._motors = [j for j in world.joints if getattr(j.description, "motor", None)]
        for joint in self._motors:
            if joint.alive:
                self._impulses[joint] = self._impulses.get(joint, 0.0) + joint.motor_effort * dt
        if self._steps % (self._steps_a_frame * self._stride) == 0:
            self._sample()

    def _updated_cast(self) -> Cast:
        if self._cast is None:
            self._cast = Cast(self._world)
        self._cast.update()
        if len(self._bodies) < len(self._cast.actors):
            self._bodies += map(Body.of, list(self._cast.actors)[len(self._bodies) :])
        return self._cast

    def _push(self, nudge: Nudge) -> None:
        """A push and not a shift, which would start an actor inside whatever it rests on."""
        cast = self._updated_cast()
        actors, known, now = cast.actors, len(self._nudges), self._world.time
        again = now >= self._next_nudge
        if known == len(actors) and not again:
            return
        if again or not known:
            self._next_nudge = now + nudge.seconds / _NUDGES
        self._nudges = [nudge.speeds.get(key, 0.0) for key in identities(cast.scene.actors)]
        for column, actor in list(enumerate(actors))[0 if again else known :]:
            if not isinstance(actor, DynamicActor) or not actor.alive or actor.sleeping:
                continue
            speed = self._nudges[column]
            if column < known:
                speed *= _LATER_NUDGE * (actor.velocity.length > _MOVING * speed)
            if speed:
                push = self._random.normal(size=self._world.dimensions)
                actor.velocity += push * speed / np.linalg.norm(push)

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
                self._tick,
                frame,
                [joint.position for joint in joints],
                [self._impulses.get(joint, math.nan) for joint in joints],
                energy_of(world, self._masses) if self._detailed else math.nan,
                self._step_seconds,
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
        if not self._samples or self._samples[-1].tick != self._tick:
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
            sizes=sizes_of(cast.scene) if self._detailed else (),
            spent=np.array([each.spent for each in samples]),
            driven=self._driven,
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


def sizes_of(scene: Scene[Any]) -> list[float]:
    space, sizes = space_of(scene), []
    for actor in scene.actors:
        shapes = [shape for shape in actor.shapes if not shape.sensor] or actor.shapes
        boxes = [space.bounds(piece) for shape in shapes for piece in space.pieces(shape.geometry)]
        size = float(np.ptp(np.concatenate(boxes), axis=0).mean()) if boxes else 0.0
        # A plane has no end.
        sizes.append(size if size < 1e6 * scene.units_per_meter else 0.0)
    return sizes
