"""A comparison for the terminal, and as plain data."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from physplug.compare import wording
from physplug.compare.findings import SEVERITY, Findings
from physplug.compare.wording import headline, length
from physplug.output.tables import printable, table

_MOST_ROWS = 8
_FIGURES = ("energy_drift", "deepest_overlap", "worst_joint_error", "step_seconds")


def _energy(joules: float) -> str:
    return f"{joules:+,.0f} J" if 1000 <= abs(joules) < 1e12 else f"{joules:+.4g} J"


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
            length(comparison, actor.figures[1]),
            length(comparison, actor.tolerance),
            length(comparison, actor.figures[2]),
            f"{actor.divergence.time:.2f} s" if actor.divergence else "-",
        ]
        for actor in comparison.actors[:_MOST_ROWS]
    ]
    heads = ["actor", "verdict", "odd one", "apart", "tolerance", "noise", "from"]
    yield from _table([heads, *rows], 3)
    yield from _rest(comparison.actors[_MOST_ROWS:])


def _readings(comparison: Findings) -> Iterator[str]:
    referred = any(each.reference is not None for each in comparison.readings)
    readings = sorted(comparison.readings, key=lambda each: -SEVERITY[each.verdict])
    rows = [
        [
            each.name,
            each.verdict,
            f"{each.time:.2f} s",
            *(wording.value_of(each, b) for b in comparison.engines),
            *[wording.reference_of(each)] * referred,
        ]
        for each in readings[:_MOST_ROWS]
    ]
    heads = ["reading", "verdict", "at", *comparison.engines, *["reference"] * referred]
    yield from _table([heads, *rows], 2)
    yield from _rest(readings[_MOST_ROWS:])


def _distributions(comparison: Findings) -> Iterator[str]:
    shown = comparison.distributions[:_MOST_ROWS]
    columns = list(shown[0].means)
    rows = [
        [
            each.name,
            each.verdict,
            wording.unit_of(comparison, each) or "-",
            *(wording.mean_of(each, name) for name in columns),
        ]
        for each in shown
    ]
    yield from _table([["over nudged runs", "verdict", "unit", *columns], *rows], 3)
    yield from _rest(comparison.distributions[_MOST_ROWS:])


def _rest(hidden: Sequence[Any]) -> Iterator[str]:
    if counts := Counter(each.verdict for each in hidden):
        tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        yield f"and {len(hidden)} more: {tally}"


def _engines(comparison: Findings) -> Iterator[str]:
    rows = [
        [
            name,
            _energy(engine.energy_drift),
            length(comparison, engine.deepest_overlap),
            length(comparison, engine.worst_joint_error),
            "-" if engine.step_seconds is None else f"{engine.step_seconds * 1000:.3f} ms",
        ]
        for name, engine in comparison.engines.items()
    ]
    yield from _table([["engine", "energy drift", "overlap", "joint error", "a step"], *rows], 1)


def summary(comparison: Findings) -> str:
    lines = [
        f"{comparison.verdict}: {comparison.name} over {comparison.seconds:.4g} s, "
        f"tolerance {wording.tolerance_rule(comparison)}",
        headline(comparison),
        *wording.evidence(comparison),
    ]
    if comparison.first_divergence:
        lines.append(wording.parting(comparison.first_divergence))
    if ruling := wording.ruling(comparison):
        lines += ["", ruling]
    for name, engine in comparison.engines.items():
        if engine.accuracy:
            lines.append(f"  {wording.advice(comparison, name, engine.accuracy)}")
    if any(actor.backends for actor in comparison.actors):
        lines += _actors(comparison)
    if comparison.readings:
        lines += _readings(comparison)
    if comparison.distributions:
        lines += _distributions(comparison)
    lines += _engines(comparison)
    notes = [
        f"{name} did not run ({f.kind}): {f.reason}" for name, f in comparison.failures.items()
    ]
    for name, engine in comparison.engines.items():
        notes += (w if w.startswith(f"{name} ") else f"{name}: {w}" for w in engine.warnings)
    lines += ["", *notes] if notes else []
    return "\n".join(map(printable, lines))


def as_data(comparison: Findings) -> dict[str, Any]:
    first, reference = comparison.first_divergence, comparison.reference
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
                for key in ("version", *_FIGURES, "warnings", "approximated", "runs")
            }
            | {"accuracy": engine.accuracy and asdict(engine.accuracy)}
            for name, engine in comparison.engines.items()
        },
        "failures": {
            name: {"kind": failure.kind, "reason": failure.reason}
            for name, failure in comparison.failures.items()
        },
        "tolerance_given": comparison.tolerance_given,
        "inconclusive": comparison.inconclusive,
        "right": comparison.right,
        "reference": reference and {k: v for k, v in vars(reference).items() if k != "recording"},
        "no_reference": comparison.no_reference,
        "distributions": [asdict(each) for each in comparison.distributions],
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
