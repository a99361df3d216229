"""A comparison as a page: the verdict, the player, the charts and the tables."""

import math
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from physplug.compare.comparison import Comparison
from physplug.compare.findings import Divergence
from physplug.model import checks
from physplug.output.files import replacing
from physplug.render.film import Film, Shot
from physplug.render.html.page import ENGINE_COLORS, finite, page, player_data
from physplug.render.painters.svg import escaped

_TITLES = {
    "agree": "The engines agree",
    "chaotic": "The scene is chaotic",
    "disagree": "The engines disagree",
}
_FIRST_ROWS, _MOST_ROWS = 8, 500
_CHART_POINTS = 900
_NONE = '<span class="none">–</span>'


def write_report(comparison: Comparison, path: str | os.PathLike[str]) -> None:
    """Write a comparison as one HTML file that needs no network."""
    content = report_page(checks.instance(comparison, Comparison, "what a report is about"))
    with replacing(path) as stream:
        stream.write(content.encode())


def report_page(comparison: Comparison) -> str:
    return _Report(comparison).page()


class _Report:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._recordings = list(comparison.recordings.values())
        self._in_meters = self._recordings[0].scene.units_per_meter == 1
        self._columns = [{name: i for i, name in enumerate(r.names)} for r in self._recordings]

    def page(self) -> str:
        comparison = self._comparison
        films = [Film.of_recording(recording) for recording in self._recordings]
        data = player_data(films, Shot.of(films)) | {"charts": self._charts()}
        if first := comparison.first_divergence:
            data["divergence"] = {"time": first.time, "rows": self._rows_of(first.actor)}
        below = [_CHARTS, self._engines(), self._failures(), self._actors(), self._readings()]
        title = f"{comparison.name}: {comparison.verdict}"
        return page(title, self._verdict(), "\n".join(below), data)

    def _verdict(self) -> str:
        comparison, first = self._comparison, self._comparison.first_divergence
        count = len(comparison.engines)
        title = _TITLES[comparison.verdict] if count > 1 else "One engine ran"
        facts = {}
        if comparison.odd_backend:
            facts["Odd one out"] = self._engine(comparison.odd_backend)
        if first:
            facts["First divergence"] = self._jump(first)
            facts["Actor"] = escaped(first.actor)
            if first.cause:
                facts["Just before"] = escaped(first.cause)
        facts["Tolerance"] = self._length(comparison.tolerance)
        if comparison.failures:
            names = escaped(", ".join(comparison.failures))
            facts["Did not run"] = f'<a href="#failures">{names}</a>'
        listed = "".join(
            f"<div><dt>{term}</dt><dd>{fact}</dd></div>" for term, fact in facts.items()
        )
        return (
            f'<header class="verdict {comparison.verdict if count > 1 else "alone"}">'
            f'<p class="subject"><b>{escaped(comparison.name)}</b> '
            f"for {round(comparison.seconds, 2):g} s "
            f"on {count} engine{'s' * (count > 1)}</p><h1>{title}</h1>"
            f'<p class="headline">{escaped(comparison.headline)}</p><dl>{listed}</dl></header>'
        )

    def _charts(self) -> dict[str, Any]:
        comparison = self._comparison
        last = len(comparison.times) - 1
        frames = np.unique(np.linspace(0, last, _CHART_POINTS).round().astype(int))
        engines = comparison.engines.values()
        return {
            "times": comparison.times[frames].tolist(),
            "unit": "m" if self._in_meters else "units",
            "tolerance": comparison.tolerance,
            "divergence": finite(comparison.divergence[frames], 4),
            "noise": finite(comparison.noise[frames], 4),
            "actors": [comparison.divergence_actors[frame] for frame in frames],
            "energy": [finite(engine.energy[frames]) for engine in engines],
        }

    def _engines(self) -> str:
        comparison, rows, notes = self._comparison, [], []
        for name, engine in comparison.engines.items():
            odd = ' <span class="badge disagree">odd one out</span>' * (
                name == comparison.odd_backend
            )
            rows.append(
                [
                    f"{self._engine(name)} <small>{escaped(engine.version)}</small>{odd}",
                    _number(engine.energy_drift, "J", sign="+"),
                    self._length(engine.deepest_overlap),
                    self._length(engine.worst_joint_error),
                    _duration(engine.step_seconds),
                ]
            )
            own = (note.removeprefix(f"{name} ") for note in engine.warnings)
            notes += [f"<li>{self._engine(name)} {escaped(note)}</li>" for note in own]
        heads = ["Engine", "Energy drift", "Deepest overlap", "Worst joint error", "Time a step"]
        warnings = f'<ul class="notes">{"".join(notes)}</ul>' if notes else ""
        return _section("Engines", _table(heads, rows, numeric=range(1, 5)) + warnings)

    def _failures(self) -> str:
        items = "".join(
            f'<li><b>{escaped(name)}</b> <span class="badge">{escaped(failure.kind)}</span> '
            f"{escaped(failure.reason)}</li>"
            for name, failure in self._comparison.failures.items()
        )
        return items and _section("Did not run", f'<ul class="notes" id="failures">{items}</ul>')

    def _actors(self) -> str:
        actors = self._comparison.actors
        rows = [
            [
                escaped(actor.name),
                _badge(actor.verdict),
                self._length(actor.difference),
                self._length(actor.noise),
                self._engine(actor.odd_backend),
                self._jump(actor.divergence),
                escaped(actor.divergence.cause or "") if actor.divergence else _NONE,
            ]
            for actor in actors[:_MOST_ROWS]
        ]
        heads = [
            "Actor",
            "Verdict",
            "Difference",
            "Noise",
            "Odd one out",
            "Parted at",
            "Just before",
        ]
        verdicts = [actor.verdict for actor in actors]
        tally = ", ".join(f"{verdicts.count(v):,} {v}" for v in reversed(_TITLES) if v in verdicts)
        return _listing("Actors", f"{tally}; the worst first.", heads, rows, (2, 3), len(actors))

    def _readings(self) -> str:
        readings, names = self._comparison.readings, list(self._comparison.engines)
        rows = [
            [
                escaped(reading.name),
                _badge(reading.verdict),
                *(
                    _reading(reading.values.get(name), name == reading.odd_backend)
                    for name in names
                ),
                _number(reading.noise),
                _number(reading.time, "s"),
            ]
            for reading in readings[:_MOST_ROWS]
        ]
        heads = ["Reading", "Verdict", *map(self._engine, names), "Noise", "Read at"]
        about = "Of joints, and your own measures."
        return _listing("Readings", about, heads, rows, range(2, len(heads)), len(readings))

    def _engine(self, name: str | None) -> str:
        if name is None or name not in self._comparison.engines:
            return _NONE
        color = list(self._comparison.engines).index(name) % ENGINE_COLORS
        return f'<span class="engine" style="--color:var(--engine-{color})">{escaped(name)}</span>'

    def _rows_of(self, actor: str) -> list[int]:
        return [columns.get(actor, -1) for columns in self._columns]

    def _jump(self, divergence: Divergence | None) -> str:
        if divergence is None:
            return _NONE
        return (
            f'<button class="jump" data-time="{divergence.time}" title="Show this moment" '
            f'data-rows="{self._rows_of(divergence.actor)}">{divergence.time:.2f} s</button>'
        )

    def _length(self, length: float | None) -> str:
        if length is None or not self._in_meters:
            return _number(length, "units")
        if 0 < length < 5e-6:
            return "&lt; 0.01&nbsp;mm"
        factor, unit = (1, "m") if length >= 1 else (100, "cm") if length >= 0.01 else (1000, "mm")
        return _number(round(factor * length, 2), unit)


def _number(value: float | None, unit: str = "", sign: str = "") -> str:
    if value is None or not math.isfinite(value):
        return _NONE
    digits = f"{value:{sign},.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0.0:{sign}.3g}"
    return digits.replace("-", "−") + (unit and f"&nbsp;{unit}")


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return _NONE
    return _number(1e6 * seconds, "µs") if seconds < 999e-6 else _number(1e3 * seconds, "ms")


def _reading(value: float | None, odd: bool) -> str:
    shown = "never" if value is not None and math.isnan(value) else _number(value)
    return f'<b class="odd">{shown}</b>' if odd else shown


def _badge(verdict: str) -> str:
    return f'<span class="badge {verdict}">{verdict}</span>'


def _section(title: str, body: str, about: str = "") -> str:
    lead = about and f'<p class="about">{about}</p>'
    return f"<section><h2>{title}</h2>{lead}{body}</section>"


def _listing(
    title: str,
    about: str,
    heads: Sequence[str],
    rows: Sequence[Sequence[str]],
    numeric: Sequence[int],
    total: int,
) -> str:
    """A table whose later rows are folded away."""
    if not rows:
        return ""
    body = _table(heads, rows, numeric, folded_from=_FIRST_ROWS)
    if len(rows) > _FIRST_ROWS:
        more = f"Show all {total:,}" if total == len(rows) else f"Show the first {len(rows):,}"
        body += f'<button class="unfold" aria-expanded="false">{more}</button>'
    return _section(title, body, about)


def _table(
    heads: Sequence[str],
    rows: Iterable[Sequence[str]],
    numeric: Sequence[int],
    folded_from: float = math.inf,
) -> str:
    def cells(row: Sequence[str], tag: str) -> str:
        kinds = [' class="number"' if i in numeric else "" for i in range(len(row))]
        return "".join(
            f"<{tag}{kind}>{cell}</{tag}>" for kind, cell in zip(kinds, row, strict=True)
        )

    body = "".join(
        f"<tr{' class=folded' * (i >= folded_from)}>{cells(row, 'td')}</tr>"
        for i, row in enumerate(rows)
    )
    return (
        f'<div class="table" tabindex="0"><table><thead><tr>{cells(heads, "th")}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


_CHARTS = """<div class="charts">
<section><h2>Divergence</h2>
<p class="about">The gap between engines at the worst actor. It counts as real only above
both the tolerance and the band of each engine's own noise.</p>
<figure id="divergence-chart"></figure></section>
<section><h2>Energy</h2>
<p class="about">Of motion and of height. Friction, damping and impacts lower it; motors, springs
and solver error can raise it.</p><figure id="energy-chart"></figure></section>
</div>"""
