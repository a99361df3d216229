"""Lays out what the benchmarks show."""

from collections.abc import Mapping
from statistics import geometric_mean
from typing import Any

from physplug.bench.contest import Entry
from physplug.bench.race import Result
from physplug.output.tables import table

Entries = Mapping[str, Mapping[str, Entry]]
"""By benchmark, and then by backend."""


def as_data(entries: Entries) -> dict[str, Any]:
    def of(entry: Entry) -> dict[str, Any]:
        match = entry.at_equal_quality
        equal = match and {"substeps": entry.substeps} | vars(match)
        return vars(entry.at_equal_settings) | {"at_equal_quality": equal}

    return {name: {key: of(entry) for key, entry in row.items()} for name, row in entries.items()}


def as_text(entries: Entries) -> str:
    """Times are also given as multiples of the first backend's."""
    rows = [["scene", "engine", "ms a step", "time", "quality (less is better)", "equal quality"]]
    for name, row in entries.items():
        for place, (engine, entry) in enumerate(row.items()):
            result = entry.at_equal_settings
            times = ["", ""] if result.failure else _times(result)
            match = _match(entry) if place and result.steps else ""
            rows.append(["" if place else name, engine, *times, _quality(result), match])
    engines = list(next(iter(entries.values()))) if len(entries) > 1 else []
    for place, engine in enumerate(engines):
        settings = _mean([row[engine].at_equal_settings for row in entries.values()])
        quality = _mean([row[engine].at_equal_quality for row in entries.values()]) if place else ""
        rows.append(["" if place else "geometric mean", engine, "", settings, "", quality])
    return table(rows, right=(2, 3))


def _times(result: Result) -> list[str]:
    return [f"{result.milliseconds_a_step:.2f}", _mean([result])]


def _mean(results: list[Result | None]) -> str:
    ratios = [each.relative_time for each in results if each and not each.failure]
    known = [ratio for ratio in ratios if ratio]
    return f"{geometric_mean(known):.2f}×" if len(known) == len(results) else ""


def _match(entry: Entry) -> str:
    substeps = f"{entry.substeps} sub-step{'s' * (entry.substeps != 1)}"
    match = entry.at_equal_quality
    return f"{_mean([match])} at {substeps}" if match else f"not at {substeps}"


def _quality(result: Result) -> str:
    if result.failure:
        return result.failure
    measures = (
        f"{value:.0f} escaped"
        if name == "escaped"
        else f"{name.replace('_', ' ')} {100 * value:.2f} cm"
        for name, value in result.quality.items()
    )
    return ", ".join(measures) + f", so stopped at step {result.steps}" * result.ruined
