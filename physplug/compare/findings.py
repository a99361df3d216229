"""What a comparison finds. Distances are in the world's units."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from physplug.api.types import Floats
from physplug.execution.worker import FailureKind
from physplug.model.errors import NotFoundError, suggestion
from physplug.recording.recording import Recording

Verdict: TypeAlias = Literal["agree", "chaotic", "disagree", "inconclusive"]
"""`chaotic` is a difference that a nudge also makes on a single engine. Only a whole comparison is
`inconclusive`."""
SEVERITY: Mapping[Verdict, int] = {"agree": 0, "chaotic": 1, "inconclusive": 2, "disagree": 3}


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
    distance: float = 0.0
    """The furthest apart that the two had it. Of a real one, before chaos could explain that."""
    tolerance: float = 0.0
    """The actor's tolerance at that moment."""
    noise: float = 0.0
    """The two engines' noise at that moment."""
    peak_time: float = 0.0
    """That moment, in simulated seconds."""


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
    """The furthest apart that nudged runs on one engine had it, or an actor that it touched."""
    tolerance: float = 0.0
    """The distance that does not matter: at the peak of its divergence, or else at the end."""
    backends: tuple[str, str] | None = None
    """The two engines of `difference`."""
    odd_backend: str | None = None
    """The engine that differs while the others agree."""
    divergence: Divergence | None = None
    """When its paths parted, if they did."""

    @property
    def figures(self) -> tuple[tuple[str, str] | None, float, float]:
        """The two engines, the distance and the noise on which the verdict rests."""
        if self.divergence and self.divergence.real:
            return self.divergence.backends, self.divergence.distance, self.divergence.noise
        return self.backends, self.difference, self.noise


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
    """How far nudges moved it on one engine."""
    tolerance: float
    """The difference within which engines agree."""
    odd_backend: str | None = None
    """The engine that differs while the others agree."""
    backends: tuple[str, str] | None = None
    """The two engines that are furthest apart. If it disagrees, of those that really differ."""
    difference: float = 0.0
    """How far apart those two are."""
    reference: float | None = None
    """The value on which the engines' ladders meet, if they were climbed and do."""
    uncertainty: float | None = None
    """How far `reference` may be from the true value."""


@dataclass(frozen=True, kw_only=True)
class Distribution:
    """A figure of a chaotic pile, or a measure, over an ensemble of nudged runs on each engine."""

    name: str
    """What was measured, and of which actors."""
    verdict: Verdict
    """`disagree` if two means differ by more than the tolerance, and not by chance."""
    unit: str
    """`length` for the world's units, `rad`, `J`, `s`, or empty for a measure's own."""
    means: Mapping[str, float]
    """By backend."""
    deviations: Mapping[str, float]
    """The standard deviation from run to run, by backend."""
    runs: Mapping[str, int]
    """The size of each backend's ensemble."""
    tolerance: float
    """The difference of means that does not matter."""
    p_value: float
    """The chance of such a difference between like engines, in any of the tests that were made."""
    backends: tuple[str, str]
    """The two engines that differ most clearly."""
    odd_backend: str | None = None
    """The engine that differs while the others agree."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Reference:
    """The result on which the engines meet as their steps shrink."""

    backends: Sequence[str]
    """Those whose ladders meet on `quantity`."""
    own_limit: bool
    """Whether only one engine took part, so that a fault of its model would not show."""
    uncertainty: float
    """How far it may be from the true result, where that is largest."""
    quantity: str
    """The actor or reading of `uncertainty`."""
    until: float
    """The last simulated time that it decides."""
    covered: Sequence[str]
    """The actors and readings in question that it decides."""
    uncovered: Sequence[str]
    """Those on which the ladders do not meet."""
    setting: str
    """The column that gives it for `quantity`."""
    recording: Recording = field(repr=False)
    """That column's run."""


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One run of an engine, held against the reference."""

    setting: str
    """As in a column, such as `substeps=16`. It is empty for the engine as it was asked for."""
    error: float
    """The furthest that `quantity` is from the reference."""
    quantity: str
    """The actor that is furthest out for its tolerance, or if no actor is out, such a reading."""
    excess: float
    """The largest error of all, as a multiple of its tolerance."""
    within: bool
    """Whether all that the reference covers is within tolerance."""
    seconds: float
    """The processor time of its steps, for as long as the reference runs."""
    cost: float
    """That time, over the time of the engine as it was asked for."""


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    """How right an engine is, and what it takes to be right."""

    error: float
    """The furthest that `quantity` is from the reference."""
    quantity: str
    """The actor that is furthest out for its tolerance, or if no actor is out, such a reading."""
    tolerance: float
    """That of `quantity`, at that moment."""
    within: bool
    """Whether all that the reference covers is within tolerance."""
    cause: Literal["numerical", "model"] | None
    """Whether a finer setting removes the error or it remains at the limit, if that was found."""
    remedy: Attempt | None
    """The cheapest of `attempts` that brings it within tolerance."""
    attempts: Sequence[Attempt]
    """The run as it was asked for, and then each setting that was tried."""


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
    accuracy: Accuracy | None = None
    """Its error against the reference, if there is one."""
    runs: int = 1
    """How many runs it made, with the nudged and the refined ones."""
    recording: Recording = field(repr=False)
    """The run itself."""
    energy: Floats = field(repr=False)
    """Of motion and of height, in joules."""
    divergence: Floats = field(repr=False)
    """How far its worst actor is from where the other engines, at the median, have it."""
    noise: Floats = field(repr=False)
    """How far its worst actor has been from itself in the nudged runs."""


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
    """The distance that was given, or else the tolerance of the worst actor."""
    tolerance_given: bool = False
    """Whether one tolerance holds for all actors."""
    inconclusive: str | None = None
    """Why the comparison is incomplete, if it is. Unless the rest disagree, that is its verdict."""
    reference: Reference | None = None
    """The result on which the engines meet as their steps shrink."""
    no_reference: str | None = None
    """Why there is none, if one was sought."""
    distributions: Sequence[Distribution] = ()
    """The ensembles, if the scene is chaotic and nothing else decided the verdict."""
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
    def right(self) -> list[str]:
        """The engines that are within tolerance of the reference, the nearest first."""
        found = {name: e.accuracy for name, e in self.engines.items() if e.accuracy}
        within = [name for name, accuracy in found.items() if accuracy.within]
        return sorted(within, key=lambda name: found[name].attempts[0].excess)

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
