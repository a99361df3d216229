"""A column of a comparison: a backend, and settings that replace the scene's own."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from physplug.discovery.registry import declared_backends
from physplug.execution.subject import backend_names
from physplug.model.errors import InvalidValueError, suggestion
from physplug.model.scene import BackendOption, Scene

Settings: TypeAlias = Mapping[str, BackendOption]

WORLD_SETTINGS = (
    *("time_step", "substeps", "iterations"),
    *("sleep", "continuous", "skin", "restitution_threshold"),
    *("friction_mixing", "restitution_mixing"),
)
"""Any other setting is one of the backend's own options."""


class Column(NamedTuple):
    label: str
    backend: str
    settings: Settings


def columns_of(texts: str | Iterable[str]) -> list[Column]:
    """From `box2d`, `box2d:substeps=8:iterations=20` and the like. It loads no engine."""
    labels: list[str] = []
    for part in texts.split(",") if isinstance(texts, str) else texts:
        label = str(part).strip()
        if "=" in label.partition(":")[0] and labels and ":" in labels[-1]:
            labels[-1] += f",{label}"  # the comma was between two settings
        elif label:
            labels.append(label)
    backend_names([label.partition(":")[0] for label in labels])
    return [_column(label) for label in dict.fromkeys(labels)]


def _column(label: str) -> Column:
    backend, *parts = (part.strip() for part in label.replace(",", ":").split(":"))
    if not backend:
        raise InvalidValueError(f"{label!r} must start with a backend, as in 'box2d:substeps=8'.")
    options = [
        name for each in declared_backends() if each.name == backend for name in each.options
    ]
    known = [*WORLD_SETTINGS, *options]
    settings: dict[str, Any] = {}
    for part in parts:
        name, equals, text = (each.strip() for each in part.partition("="))
        if name not in known:
            raise InvalidValueError(
                f"{label}: there is no setting {name!r}.{suggestion(name, known)} "
                f"These exist: {', '.join(known)}."
            )
        settings[name] = _value(text) if equals else True
        if name in WORLD_SETTINGS:
            _check(label, name, settings[name])
    return Column(label, backend, settings)


def _check(label: str, name: str, value: Any) -> None:
    if isinstance(value, bool) != (name in ("sleep", "continuous")):
        wanted = "a number" if isinstance(value, bool) else "true or false"
        raise InvalidValueError(f"{label}: {name} must be given as {wanted}.")
    try:
        Scene(**{name: value})
    except InvalidValueError as error:
        raise InvalidValueError(f"{label}: {error}") from None


def _value(text: str) -> BackendOption:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    with contextlib.suppress(ValueError):
        return int(text)
    with contextlib.suppress(ValueError, ZeroDivisionError):
        return float(text) if "/" not in text else float(Fraction(text))
    return text


def spelled(settings: Settings) -> str:
    """As it is written after a backend's name and a colon."""

    def text(name: str, value: BackendOption) -> str:
        rate = 1 / float(value) if name == "time_step" else 0.0
        return f"1/{round(rate)}" if rate > 1 and abs(rate - round(rate)) < 1e-6 else str(value)

    return ":".join(f"{name}={text(name, value)}" for name, value in settings.items())
