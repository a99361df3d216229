"""What a comparison finds. Distances are in the world's units."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from physplug.api.types import Floats
from physplug.execution.worker import FailureKind
from physplug.model.errors import NotFoundError, suggestion
from physplug.recording.recording import Recording

Verdict: TypeAlias = Literal["agree", "chaotic", "disagree"]
"""`chaotic` is a difference that a nudge or a finer step also makes on a single engine."""
SEVERITY: Mapping[Verdict, int] = {"agree": 0, "chaotic": 1, "disagree": 2}


@dataclass(frozen=True, kw_only=True)
class Divergence:
    """The moment at which an actor's paths parted."""

    time: float
    """In simulated seconds."""
    actor: str
    """As in `Recording.names`."""
    backends: tuple[str, str]
    """Two that parted. The odd one out, if there is one, is first."""
    cause: str | None
    """The contact or joint at work just before, such as `contact with floor`."""
    real: bool
    """Whether the difference went on to exceed the engines' own noise."""


@dataclass(frozen=True, kw_only=True)
class ActorVerdict:
    """How the engines compare on one actor."""

    name: str
    """As in `Recording.names`."""
    verdict: Verdict
    """Whether the engines agree on it."""
    difference: float
    """The furthest apart that two engines had it."""
    noise: float
    """The furthest apart that reruns on one engine had it, or an actor that it touched."""
    odd_backend: str | None = None
    """The engine that differs while the others agree."""
    divergence: Divergence | None = None
    """When its paths parted, if they did."""


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A joint's reading or a measure of the user's, on each backend. NaN is "never"."""

    name: str
    """What was read."""
    verdict: Verdict
    """Whether the engines agree on it."""
    values: Mapping[str, float]
    """By backend, in the reading's own unit."""
    time: float
    """When it was read."""
    noise: float
    """How far reruns on one engine moved it."""
    tolerance: float
    """The difference within which engines agree."""
    odd_backend: str | None = None
    """The engine that differs while the others agree."""


@dataclass(frozen=True, kw_only=True, eq=False)
class EngineReport:
    """One backend's run. A figure that it cannot give is None; the arrays follow `times`."""

    backend: str
    """The backend's name."""
    version: str
    """The engine's version."""
    energy_drift: float
    """The energy at the end less that at the start, in joules."""
    deepest_overlap: float | None
    """Between any two shapes, in the world's units."""
    worst_joint_error: float | None
    """The largest `Joint.error`, in the world's units."""
    step_seconds: float | None
    """The processor time of one step, on average."""
    warnings: Sequence[str]
    """What physplug warned of during the run."""
    approximated: Sequence[str] = ()
    """The features that the scene uses and this backend only approximates."""
    recording: Recording = field(repr=False)
    """The run itself."""
    energy: Floats = field(repr=False)
    """Of motion and of height, in joules."""
    divergence: Floats = field(repr=False)
    """How far its worst actor is from where the other engines, at the median, have it."""
    noise: Floats = field(repr=False)
    """How far its worst actor has been from itself in the reruns."""


@dataclass(frozen=True, kw_only=True)
class Failure:
    """A backend that did not run the scene, and why."""

    backend: str
    """The backend's name."""
    kind: FailureKind
    """How it failed."""
    reason: str
    """What happened, in words."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Findings:
    name: str
    """What the scene is called."""
    verdict: Verdict
    """Whether the engines agree on it."""
    tolerance: float
    """The distance within which engines agree, in the world's units."""
    odd_backend: str | None
    """The engine that differs while the others agree."""
    first_divergence: Divergence | None
    """The first real one; failing that, the first of any kind."""
    actors: Sequence[ActorVerdict]
    """All but the static ones, the worst first."""
    readings: Sequence[Reading]
    """The verdicts on joints' readings and on measures."""
    engines: Mapping[str, EngineReport]
    """By name, the backends that ran."""
    failures: Mapping[str, Failure]
    """By name, the backends that did not run."""
    times: Floats
    """The frames that all engines' recordings share."""
    divergence: Floats
    """At each time, how far apart two engines have the actor in `divergence_actors`."""
    noise: Floats
    """At each time, the band that this actor's divergence must leave to be real."""
    divergence_actors: Sequence[str]
    """At each time, the actor that is furthest apart, among those that disagree if any does."""

    @property
    def recordings(self) -> dict[str, Recording]:
        """Each backend's run, by its name."""
        return {name: engine.recording for name, engine in self.engines.items()}

    @property
    def seconds(self) -> float:
        """The simulated time that it covers."""
        return float(self.times[-1] - self.times[0])

    def actor(self, name: str) -> ActorVerdict:
        """The verdict on the actor of this name."""
        return _named(self.actors, name, "moving actor")  # type: ignore[no-any-return]

    def reading(self, name: str) -> Reading:
        """The reading of this name."""
        return _named(self.readings, name, "reading")  # type: ignore[no-any-return]


def _named(things: Sequence[Any], name: str, noun: str) -> Any:
    for thing in things:
        if thing.name == name:
            return thing
    near = suggestion(name, [thing.name for thing in things])
    raise NotFoundError(f"The comparison has no {noun} {name!r}.{near}")
