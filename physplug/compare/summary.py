"""A comparison in words, and as plain data."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from physplug.compare.findings import SEVERITY, Divergence, Findings, Reading
from physplug.output.tables import printable, table

_MOST_ROWS = 8
_FIGURES = ("energy_drift", "deepest_overlap", "worst_joint_error", "step_seconds")


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _some(names: Sequence[str]) -> str:
    return _listed(names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} more"])


def _length(comparison: Findings, value: float | None) -> str:
    if value is None:
        return "-"
    if next(iter(comparison.engines.values())).recording.scene.units_per_meter != 1:
        return f"{value:.3g} units"
    for scale, unit in ((0.01, "mm"), (1, "cm")):
        if value < scale * 0.995:
            return f"{value * (1000 if unit == 'mm' else 100):.1f} {unit}"
    return f"{value:,.2f} m"


def _energy(joules: float) -> str:
    return f"{joules:+,.0f} J" if 1000 <= abs(joules) < 1e12 else f"{joules:+.4g} J"


def headline(comparison: Findings) -> str:
    engines = list(comparison.engines)
    if len(engines) == 1:
        return f"Only {engines[0]} ran, so there is nothing to compare it with."
    if comparison.verdict == "agree":
        largest = max((actor.difference for actor in comparison.actors), default=0.0)
        late = ", which the length of the step explains" * (largest > comparison.tolerance)
        apart = _length(comparison, largest)
        return f"{_listed(engines)} agree. They are at most {apart} apart{late}."
    found: list[Any] = [each for each in comparison.actors if each.verdict == comparison.verdict]
    found = found or [each for each in comparison.readings if each.verdict == comparison.verdict]
    names = [each.name for each in found]
    if comparison.verdict == "chaotic":
        return (
            f"The engines part on {_some(names)}, but a nudge or a finer step has a like effect "
            "on a single engine."
        )
    by_engine: dict[str, list[str]] = {}
    for each in found:
        if each.odd_backend:
            by_engine.setdefault(each.odd_backend, []).append(each.name)
    if not by_engine:
        return f"The engines differ on {_some(names)}, by more than their own noise."
    (first, its), *rest = by_engine.items()
    more = "".join(f", and {engine} on {_some(own)}" for engine, own in rest)
    text = f"{first} differs from the others on {_some(its)}{more}, by more than their own noise."
    if warned := [name for name in by_engine if comparison.engines[name].approximated]:
        text += f" Part of this scene is only approximated by {_listed(warned)}."
    return text


def _divergence(divergence: Divergence) -> str:
    kind = "First divergence" if divergence.real else "First divergence, within the noise"
    cause = f", after {divergence.cause}" if divergence.cause else ""
    return (
        f"{kind}: {divergence.actor} at {divergence.time:.2f} s{cause} "
        f"({' against '.join(divergence.backends)})."
    )


def _table(rows: Sequence[Sequence[str]], left: int) -> Iterator[str]:
    """The first `left` columns are text, and the rest figures."""
    yield ""
    yield from table(rows, right=range(left, len(rows[0]))).split("\n")


def _actors(comparison: Findings) -> Iterator[str]:
    rows = [
        [
            actor.name,
            actor.verdict,
            actor.odd_backend or "-",
            _length(comparison, actor.difference),
            _length(comparison, actor.noise),
            f"{actor.divergence.time:.2f} s" if actor.divergence else "-",
        ]
        for actor in comparison.actors[:_MOST_ROWS]
    ]
    yield from _table([["actor", "verdict", "odd one", "apart", "noise", "from"], *rows], 3)
    yield from _rest(comparison.actors[_MOST_ROWS:])


def _readings(comparison: Findings) -> Iterator[str]:
    def value(reading: Reading, backend: str) -> str:
        if backend not in reading.values:
            return "-"
        return "never" if math.isnan(reading.values[backend]) else f"{reading.values[backend]:.4g}"

    readings = sorted(comparison.readings, key=lambda each: -SEVERITY[each.verdict])
    rows = [
        [
            each.name,
            each.verdict,
            f"{each.time:.2f} s",
            *(value(each, b) for b in comparison.engines),
        ]
        for each in readings[:_MOST_ROWS]
    ]
    yield from _table([["reading", "verdict", "at", *comparison.engines], *rows], 2)
    yield from _rest(readings[_MOST_ROWS:])


def _rest(hidden: Sequence[Any]) -> Iterator[str]:
    if counts := Counter(each.verdict for each in hidden):
        tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        yield f"and {len(hidden)} more: {tally}"


def _engines(comparison: Findings) -> Iterator[str]:
    rows = [
        [
            name,
            _energy(engine.energy_drift),
            _length(comparison, engine.deepest_overlap),
            _length(comparison, engine.worst_joint_error),
            "-" if engine.step_seconds is None else f"{engine.step_seconds * 1000:.3f} ms",
        ]
        for name, engine in comparison.engines.items()
    ]
    yield from _table([["engine", "energy drift", "overlap", "joint error", "a step"], *rows], 1)


def summary(comparison: Findings) -> str:
    lines = [
        f"{comparison.verdict}: {comparison.name} over {comparison.seconds:.4g} s, "
        f"tolerance {_length(comparison, comparison.tolerance)}",
        headline(comparison),
    ]
    if comparison.first_divergence:
        lines.append(_divergence(comparison.first_divergence))
    if len(comparison.engines) > 1 and comparison.actors:
        lines += _actors(comparison)
    if comparison.readings:
        lines += _readings(comparison)
    lines += _engines(comparison)
    notes = [
        f"{name} did not run ({f.kind}): {f.reason}" for name, f in comparison.failures.items()
    ]
    for name, engine in comparison.engines.items():
        notes += (w if w.startswith(f"{name} ") else f"{name}: {w}" for w in engine.warnings)
    lines += ["", *notes] if notes else []
    return "\n".join(map(printable, lines))


def as_data(comparison: Findings) -> dict[str, Any]:
    first = comparison.first_divergence
    data = {
        "verdict": comparison.verdict,
        "headline": headline(comparison),
        "name": comparison.name,
        "seconds": comparison.seconds,
        "tolerance": comparison.tolerance,
        "odd_backend": comparison.odd_backend,
        "first_divergence": first and asdict(first),
        "actors": [asdict(actor) for actor in comparison.actors],
        "readings": [asdict(reading) for reading in comparison.readings],
        "engines": {
            name: {
                key: getattr(engine, key)
                for key in ("version", *_FIGURES, "warnings", "approximated")
            }
            for name, engine in comparison.engines.items()
        },
        "failures": {
            name: {"kind": failure.kind, "reason": failure.reason}
            for name, failure in comparison.failures.items()
        },
    }
    return {key: _plain(value) for key, value in data.items()}


def _plain(value: Any) -> Any:
    """As JSON can hold it: lists for tuples, and null for what is not finite."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
