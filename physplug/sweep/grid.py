"""The points of a sweep: every combination of the listed values, for each random sample."""

from __future__ import annotations

import itertools
import json
import math
import random
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from physplug.model import checks
from physplug.model.errors import InvalidValueError
from physplug.model.limits import MAX_RUNS

Value: TypeAlias = bool | int | float | str | tuple[float, ...] | None
Point: TypeAlias = dict[str, Value]


@dataclass(frozen=True)
class Uniform:
    """A parameter drawn evenly from between two values."""

    low: float
    """The lower end of the range."""
    high: float
    """The upper end of the range."""

    def __post_init__(self) -> None:
        if checks.number(self.low, "low") > checks.number(self.high, "high"):
            raise InvalidValueError(f"{self}: low must not be more than high.")

    def _at(self, share: float) -> float:
        return float(self.low + share * (self.high - self.low))


@dataclass(frozen=True)
class LogUniform(Uniform):
    """A parameter whose logarithm is drawn evenly."""

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive(self.low, "low")

    def _at(self, share: float) -> float:
        return float(self.low * (self.high / self.low) ** share)


Parameters: TypeAlias = Mapping[str, Uniform | Iterable[Any]]


def points_of(
    parameters: Parameters, samples: int | None, seed: int, backends: int = 1
) -> list[Point]:
    """The last listed parameter changes fastest, and the samples slowest."""
    if not isinstance(parameters, Mapping) or not all(isinstance(key, str) for key in parameters):
        raise InvalidValueError("parameters must map each parameter's name to its values.")
    drawn = {name: each for name, each in parameters.items() if isinstance(each, Uniform)}

    if drawn and samples is None:
        raise InvalidValueError(f"{next(iter(drawn))} is drawn at random: say how many samples.")
    if samples is not None and not drawn:
        raise InvalidValueError("samples needs a parameter to draw, such as Uniform(0, 1).")
    count = 1 if samples is None else checks.integer(samples, "samples", 1)
    total, given = count * backends, {}
    for name in (name for name in parameters if name not in drawn):
        given[name] = _counted(name, parameters[name], MAX_RUNS // total)
        total *= len(given[name])
        _refuse_runs(total)
    _refuse_runs(total)
    listed = {name: [_value(name, value) for value in each] for name, each in given.items()}
    # A stream for each name, so that adding a parameter leaves the others' draws as they were.
    streams = {name: random.Random(f"{checks.integer(seed, 'seed')}:{name}") for name in drawn}
    points = []
    for _ in range(count):
        sample = {name: each._at(streams[name].random()) for name, each in drawn.items()}
        for combination in itertools.product(*listed.values()):
            point = {**sample, **dict(zip(listed, combination, strict=True))}
            points.append({name: point[name] for name in parameters})
    return points


def _refuse_runs(count: int) -> None:
    if count > MAX_RUNS:
        raise InvalidValueError(
            f"The sweep has {count:,} runs or more, beyond the limit of {MAX_RUNS:,}."
        )


def _counted(name: str, values: Any, most: int) -> list[Any]:
    """The values, of which no more are taken than show that there are too many."""
    if isinstance(values, str | Mapping | set | frozenset) or not isinstance(values, Iterable):
        raise InvalidValueError(f"{name} needs a list of values or a Uniform, not {values!r:.60}.")
    taken = list(itertools.islice(values, most + 1))
    if not taken:
        raise InvalidValueError(f"{name} has no values.")
    return taken


def _value(name: str, value: Any) -> Value:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, list | tuple):
        return tuple(checks.number(part, f"a value of {name}") for part in value)
    return checks.number(value, f"a value of {name}")


def parsed_parameters(texts: Iterable[str]) -> dict[str, Uniform | list[Any]]:
    """From `NAME=1,2,3`, `NAME=FIRST:LAST:COUNT`, `NAME=uniform(A,B)` or `NAME=log(A,B)`."""
    parameters: dict[str, Uniform | list[Any]] = {}
    texts = list(texts)
    _refuse_runs(math.prod(map(_least_count, texts)))
    for text in texts:
        name, _, values = (part.strip() for part in text.rpartition("="))
        if name in parameters:
            raise InvalidValueError(f"{name} is varied twice.")
        try:
            if not name:
                raise ValueError
            parameters[name] = _parsed(values)
        except InvalidValueError as error:
            raise InvalidValueError(f"{text!r}: {error}") from None
        except (ValueError, ZeroDivisionError):
            raise InvalidValueError(
                f"{text!r} is not NAME=1,2,3, NAME=FIRST:LAST:COUNT, NAME=uniform(LOW,HIGH) "
                "or NAME=log(LOW,HIGH)."
            ) from None
    return parameters


def _least_count(text: str) -> int:
    values = text.rpartition("=")[2]
    if spaced := re.search(r":\s*(\d{1,18})\s*$", values):
        return int(spaced[1])
    return 1 if "(" in values else values.count("]") or values.count(",") + 1


def _parsed(text: str) -> Uniform | list[Any]:
    if drawn := re.fullmatch(r"(uniform|log)\((.*),(.*)\)", text):
        return (Uniform if drawn[1] == "uniform" else LogUniform)(*map(_number, drawn.groups()[1:]))
    if ":" in text:
        first, last, count = text.split(":")
        ends = _number(first), _number(last)
        spaced = np.linspace(*ends, checks.integer(int(count), "the count", 1, MAX_RUNS))
        if all(isinstance(end, int) for end in ends) and (spaced == spaced.round()).all():
            return [int(value) for value in spaced]
        return [float(f"{value:.12g}") for value in spaced]
    if text.startswith("["):
        return list(json.loads(f"[{text}]"))
    words = {"true": True, "false": False, "none": None}
    parts = [part.strip().lower() for part in text.split(",")]
    return [words[part] if part in words else _number(part) for part in parts]


def _number(text: str) -> float:
    if "/" in text:
        above, below = text.split("/")
        return float(above) / float(below)
    return int(text) if text.strip().lstrip("+-").isdecimal() else float(text)
