"""Numbers taken from a run, named by a short text or given as a function of the final world."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from physplug.api.actor import Actor
from physplug.api.events import ContactBegin, SensorEnter
from physplug.api.world import AnyWorld
from physplug.model.errors import InvalidValueError, NotFoundError, suggestion
from physplug.recording.energy import energy_of
from physplug.recording.frames import distinct_names

Measure: TypeAlias = str | Callable[[AnyWorld], float | None]
MeasuresLike: TypeAlias = str | Iterable[str] | Mapping[str, Measure]
_Reader: TypeAlias = Callable[[], object]

_OF_ACTORS = ("position", "rotation", "velocity", "speed", "angular_velocity", "mass", "sleeping")
_OF_JOINTS = (
    *("position", "speed", "angle", "travel", "error"),
    *("motor_effort", "reaction_force", "reaction_torque"),
)
_CALL = re.compile(r"(max|min|mean|first_contact)\((.+)\)", re.DOTALL)
_PATH = re.compile(r"(.+?)\.(\w+)(?:\.([xyzw]))?", re.DOTALL)
_EXAMPLES = "ball.position.x, hinge.motor_effort, energy, max(ball.speed), first_contact(ball)"


def checked_measures(measures: MeasuresLike | None) -> dict[str, Measure]:
    """Each measure by its name. A text is its own name, unless a mapping gives it one."""
    if isinstance(measures, str):
        measures = [measures]
    if not isinstance(measures, Iterable | None):
        raise InvalidValueError("measures must be a list of texts, or a dict by name.")
    named: dict[Any, Any] = (
        dict(measures) if isinstance(measures, Mapping) else {each: each for each in measures or ()}
    )
    for name, measure in named.items():
        if not isinstance(name, str):
            raise InvalidValueError('A function needs a name: measures={"name": function}.')
        if not callable(measure):
            _parsed(measure)
    return named


def _parsed(text: object) -> tuple[str | None, str]:
    """The function that a text calls, if any, and what is inside it."""
    if not isinstance(text, str):
        raise InvalidValueError(f"A measure is a text or a function, not {text!r:.60}.")
    call = _CALL.fullmatch(text.strip())
    function, inside = (call[1], call[2].strip()) if call else (None, text.strip())
    if function == "first_contact" or inside == "energy":
        return function, inside
    if not (path := _PATH.fullmatch(inside)):
        raise InvalidValueError(f"{text!r} is not a measure. These are: {_EXAMPLES}.")
    if path[2] not in _OF_ACTORS + _OF_JOINTS:
        near = suggestion(path[2], _OF_ACTORS + _OF_JOINTS) or f" These are: {_EXAMPLES}."
        raise InvalidValueError(f"{text!r}: there is no quantity {path[2]!r}.{near}")
    return function, inside


class Gauges:
    """Some measures, attached to a world before it is filled or stepped."""

    def __init__(self, world: AnyWorld, measures: Mapping[str, Measure]) -> None:
        self._readers = {name: _reader(world, measure) for name, measure in measures.items()}

    def read(self, returned: Mapping[str, object]) -> dict[str, float]:
        """Their values now, after those that the world's builder `returned`."""
        values = {**returned, **{name: read() for name, read in self._readers.items()}}
        return {str(name): _number(name, value) for name, value in values.items()}


def _number(name: str, value: Any) -> float:
    try:
        return math.nan if value is None else float(value)
    except (TypeError, ValueError):
        raise InvalidValueError(
            f"The measure {name!r} must be a number or None, not {value!r:.60}."
        ) from None


def _reader(world: AnyWorld, measure: Measure) -> _Reader:
    if callable(measure):
        return lambda: measure(world)
    function, inside = _parsed(measure)
    if function == "first_contact":
        return _first_contact(world, [name.strip() for name in inside.split(",", 1)])
    quantity = _Quantity(world, inside)
    if function is None:
        return quantity.final
    samples = _Summary()

    def sample_start(world: AnyWorld) -> None:
        hook.cancel()
        samples.add(quantity.now())

    def result() -> float:
        last = quantity.final()
        return getattr(samples, function) if samples.count else last

    if function != "mean":
        hook = world.before_step(sample_start)
    world.after_step(lambda world: samples.add(quantity.now()))
    return result


class _Summary:
    count, mean, min, max = 0, 0.0, math.inf, -math.inf

    def add(self, value: float) -> None:
        if not math.isnan(value):
            self.count += 1
            self.mean += (value - self.mean) / self.count
            self.min, self.max = min(self.min, value), max(self.max, value)


class _Quantity:
    """`energy`, or a property of an actor or joint. It is NaN while that is not alive."""

    def __init__(self, world: AnyWorld, text: str) -> None:
        self._world, self._text = world, text
        self._path = _PATH.fullmatch(text)
        self._owner: Any = None
        if self._path:
            # It must be found while it lives, to be told from a misspelling when it has gone.
            self._search = world.before_step(lambda world: self._find())

    def _candidates(self) -> dict[str, Any]:
        assert self._path
        found: dict[str, Any] = {}
        for things, noun, known in (
            (self._world.joints, "joint", _OF_JOINTS),
            (self._world.actors, "actor", _OF_ACTORS),
        ):
            if self._path[2] in known:
                named: Any = things
                found.update(zip(distinct_names(named, noun), named, strict=True))
        return found

    def _find(self) -> None:
        if self._path and self._owner is None:
            self._owner = self._candidates().get(self._path[1])
            if self._owner is not None:
                self._search.cancel()

    def now(self) -> float:
        if not self._path:
            return energy_of(self._world)
        self._find()
        if self._owner is None or not self._owner.alive:
            return math.nan
        _, field, axis = self._path.groups()
        of_actor = isinstance(self._owner, Actor)
        value = getattr(self._owner, "velocity" if of_actor and field == "speed" else field)
        if axis:
            if not hasattr(value, axis):
                raise InvalidValueError(f"The measure {self._text!r}: {field} has no {axis} here.")
            return float(getattr(value, axis))
        if not isinstance(value, tuple):
            return float(value)
        if len(value) == 4:
            return 2 * math.atan2(math.hypot(*value[:3]), abs(value[3]))
        return math.hypot(*value)

    def final(self) -> float:
        value = self.now()
        if self._path and self._owner is None:
            name, field, _ = self._path.groups()
            raise NotFoundError(
                f"The measure {self._text!r}: nothing named {name!r} has a {field}."
                + suggestion(name, self._candidates())
            )
        return value


def _first_contact(world: AnyWorld, names: list[str]) -> _Reader:
    times: list[float] = []
    unseen = set(names)

    def look(world: AnyWorld) -> set[str]:
        things: list[Any] = [*world.actors, *world.find_shapes()]
        labels = {label for thing in things for label in (thing.name, *thing.tags) if label}
        unseen.difference_update(labels)
        if not unseen:
            search.cancel()
        return labels

    def touched(event: object) -> None:
        times.append(world.time)
        for subscription in subscriptions:
            subscription.cancel()

    def result() -> float | None:
        labels = look(world)
        if unseen and not times:
            name = min(unseen)
            raise NotFoundError(
                f"first_contact: nothing has the name or tag {name!r}.{suggestion(name, labels)}"
            )
        return times[0] if times else None

    search = world.before_step(look)
    events: list[Any] = [ContactBegin]
    if world.supports("sensors"):
        events.append(SensorEnter)
    subscriptions = [world.on(event, touched, *names) for event in events]
    return result
