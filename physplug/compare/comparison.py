"""What a comparison finds. Distances are in the world's units."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from physplug.api.types import Floats
from physplug.compare.recording import Recording
from physplug.model.errors import NotFoundError, suggestion

Verdict: TypeAlias = Literal["agree", "chaotic", "disagree"]
FailureKind: TypeAlias = Literal[
    "missing", "unsupported", "error", "blew up", "crashed", "timed out"
]


@dataclass(frozen=True, kw_only=True)
class Divergence:
    """The moment at which an actor's paths parted."""

    time: float
    actor: str
    backends: tuple[str, str]
    """Two that parted. The odd one out, if there is one, is first."""
    cause: str | None
    """The contact or joint at work just before, such as `contact with floor`."""
    real: bool
    """Whether the difference went on to exceed the engines' own noise."""


@dataclass(frozen=True, kw_only=True)
class ActorVerdict:
    name: str
    """As in `Recording.names`."""
    verdict: Verdict
    difference: float
    """The furthest apart that two engines had it."""
    noise: float
    """The furthest apart that reruns on one engine had it, or an actor that it touched."""
    odd_backend: str | None = None
    divergence: Divergence | None = None


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A joint's reading or a measure of the user's, on each backend. NaN is "never"."""

    name: str
    verdict: Verdict
    values: Mapping[str, float]
    time: float
    """When it was read."""
    noise: float
    tolerance: float
    odd_backend: str | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class EngineReport:
    """One backend's run. A figure that it cannot give is None; the arrays follow `times`."""

    backend: str
    version: str
    energy_drift: float
    """The energy at the end less that at the start, in joules."""
    deepest_overlap: float | None
    worst_joint_error: float | None
    step_seconds: float | None
    """The processor time of one step, on average."""
    warnings: Sequence[str]
    recording: Recording = field(repr=False)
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
    kind: FailureKind
    reason: str


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison:
    """`print` gives its summary."""

    name: str
    verdict: Verdict
    tolerance: float
    odd_backend: str | None
    """The engine that differs while the others agree."""
    first_divergence: Divergence | None
    """The first real one; failing that, the first of any kind."""
    actors: Sequence[ActorVerdict]
    """All but the static ones, the worst first."""
    readings: Sequence[Reading]
    engines: Mapping[str, EngineReport]
    failures: Mapping[str, Failure]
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
        return {name: engine.recording for name, engine in self.engines.items()}

    @property
    def seconds(self) -> float:
        return float(self.times[-1] - self.times[0])

    @property
    def headline(self) -> str:
        """The verdict as a sentence or two."""
        from physplug.compare.summary import headline

        return headline(self)

    def actor(self, name: str) -> ActorVerdict:
        return _named(self.actors, name, "moving actor")  # type: ignore[no-any-return]

    def reading(self, name: str) -> Reading:
        return _named(self.readings, name, "reading")  # type: ignore[no-any-return]

    def to_data(self) -> dict[str, Any]:
        """All but the arrays, as `compare --json` prints it."""
        from physplug.compare.summary import as_data

        return as_data(self)

    def __str__(self) -> str:
        from physplug.compare.summary import summary

        return summary(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from physplug.render import notebook_html

        return notebook_html(self)


def _named(things: Sequence[Any], name: str, noun: str) -> Any:
    for thing in things:
        if thing.name == name:
            return thing
    near = suggestion(name, [thing.name for thing in things])
    raise NotFoundError(f"The comparison has no {noun} {name!r}.{near}")
