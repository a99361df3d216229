"""A comparison as a page: the verdict, the player, the charts and the tables."""

import math
import os
from dataclasses import replace
from typing import Any

import numpy as np

from physplug.compare import wording
from physplug.compare.comparison import Comparison
from physplug.compare.findings import SEVERITY, Accuracy, Attempt, Divergence, Reading
from physplug.compare.inquiry import REFINED
from physplug.compare.judging.judgement import MARGIN
from physplug.compare.judging.tolerance import SIZE_SHARE, TRAVEL_SHARE
from physplug.model import checks
from physplug.output.files import replacing
from physplug.render.film import Film, Shot
from physplug.render.html.markup import (
    NONE,
    actor_attribute,
    badge,
    duration,
    listing,
    number,
    section,
    table,
    words,
)
from physplug.render.html.page import ENGINE_COLORS, finite, page, player_data
from physplug.render.painters.svg import escaped

_TITLES = {
    "agree": "The engines agree",
    "chaotic": "The scene is chaotic",
    "disagree": "The engines disagree",
    "inconclusive": "The comparison is inconclusive",
}
_TITLES_ALONE = _TITLES | {
    "agree": "The engine agrees with its own limit",
    "disagree": "The engine disagrees with its own limit",
}
_MOST_ROWS = 500
_CHART_POINTS = 900


def write_report(comparison: Comparison, path: str | os.PathLike[str]) -> None:
    """Write a comparison as one HTML file that needs no network."""
    content = report_page(checks.instance(comparison, Comparison, "what a report is about"))
    with replacing(path) as stream:
        stream.write(content.encode())


def report_page(comparison: Comparison) -> str:
    return _Report(comparison).page()


class _Report:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._recordings = comparison, comparison.recordings
        if len(comparison.engines) == 1 and comparison.reference:
            self._recordings[REFINED] = comparison.reference.recording

    def page(self) -> str:
        comparison = self._comparison
        films = [
            replace(Film.of_recording(recording), label=name)
            for name, recording in self._recordings.items()
        ]
        charts = self._charts()
        data: dict[str, Any] = player_data(films, Shot.of(films)) | {
            "charts": charts,
            "verdicts": [(actor.name, actor.verdict) for actor in comparison.actors],
        }
        if first := comparison.first_divergence:
            data["divergence"] = {"time": first.time, "actor": first.actor}
        below = [
            self._accuracy(bool(charts["costs"])),
            self._time_charts(),
            *(self._engines(), self._failures()),
            *(self._actors(), self._readings(), self._distributions()),
        ]
        title = f"{comparison.name}: {comparison.verdict}"
        return page(title, self._verdict(), "\n".join(below), data)

    def _verdict(self) -> str:
        comparison, first = self._comparison, self._comparison.first_divergence
        count = len(comparison.engines)
        title = (_TITLES if count > 1 else _TITLES_ALONE)[comparison.verdict]
        facts = {}
        if comparison.odd_backend:
            facts["Odd one out"] = self._engine(comparison.odd_backend)
        if first:
            facts["First divergence"] = self._jump(first)
            facts["Between"] = self._pair(first.backends)
            facts["Actor"] = escaped(first.actor)
            if first.cause:
                facts["Just before"] = escaped(first.cause)
        if comparison.failures:
            names = escaped(", ".join(comparison.failures))
            facts["Did not run"] = f'<a href="#failures">{names}</a>'
        listed = "".join(
            f"<div><dt>{term}</dt><dd>{fact}</dd></div>" for term, fact in facts.items()
        )
        sentences = {
            "headline": comparison.headline,
            "evidence": " ".join(wording.evidence(comparison)),
            "ruling": wording.ruling(comparison),
        }
        said = "".join(
            f'<p class="{k}">{escaped(text)}</p>' for k, text in sentences.items() if text
        )
        return (
            f'<header class="verdict {comparison.verdict}">'
            f'<p class="subject"><b>{escaped(comparison.name)}</b> '
            f"for {round(comparison.seconds, 2):g} s "
            f"on {count} engine{'s' * (count > 1)}</p><h1>{title}</h1>{said}<dl>{listed}</dl>"
            f'<p class="about evidence" id="terms">{self._terms()}</p></header>'
        )

    def _terms(self) -> str:
        rule = (
            f"{SIZE_SHARE:.0%} of an actor's size, {TRAVEL_SHARE:.0%} of the way it has come, "
            "and what it travels in one step"
        )
        if self._comparison.tolerance_given:
            rule = f"{self._length(self._comparison.tolerance)}, as you asked"
        return (
            f"<b>Tolerance</b> is the distance that does not matter: {rule}. <b>Noise</b> is how "
            "far one engine ends up from itself after a tiny push. A gap counts when it is more "
            f"than the tolerance and {MARGIN:g} times the noise."
        )

    def _charts(self) -> dict[str, Any]:
        comparison = self._comparison
        last = len(comparison.times) - 1
        frames = np.unique(np.linspace(0, last, _CHART_POINTS).round().astype(int))
        return {
            "times": comparison.times[frames].tolist(),
            "tolerance": comparison.tolerance,
            "given": comparison.tolerance_given,
            "divergence": finite(comparison.divergence[frames], 4),
            "noise": finite(comparison.noise[frames], 4),
            "actors": [comparison.divergence_actors[frame] for frame in frames],
            "energy": [finite(engine.energy[frames]) for engine in comparison.engines.values()],
            "costs": [
                {"name": name, "index": index, "points": points}
                for index, (name, engine) in enumerate(comparison.engines.items())
                if engine.accuracy and (points := self._points(name, engine.accuracy))
            ],
        }

    def _points(self, name: str, accuracy: Accuracy) -> list[dict[str, Any]]:
        def point(attempt: Attempt) -> dict[str, Any]:
            error = wording.amount(self._comparison, attempt.quantity, attempt.error)
            role = "remedy" if attempt is accuracy.remedy else "tried"
            return {
                "seconds": attempt.seconds,
                "excess": min(attempt.excess, 1e6),
                "role": role if attempt.setting else "asked",
                "text": f"{':'.join(filter(None, (name, attempt.setting)))} is {error} off on "
                f"{attempt.quantity}, and takes {1000 * attempt.seconds:,.3g} ms.",
            }

        # A stored recording took no time that we know of.
        return [point(attempt) for attempt in accuracy.attempts if attempt.seconds > 0]

    def _accuracy(self, charted: bool) -> str:
        comparison = self._comparison
        items = "".join(
            f"<li>{self._engine(name)}"
            f"{escaped(wording.advice(comparison, name, engine.accuracy).removeprefix(name))}</li>"
            for name, engine in comparison.engines.items()
            if engine.accuracy
        )
        if not items:
            if comparison.no_reference:
                return ""
            hint = "No reference was sought. <code>--reference</code> finds each engine's error."
            return section("Error against time taken", "", hint)
        about = (
            "Each engine's distance from the reference, as a multiple of the tolerance, against "
            "the time that its steps take. A large dot is the engine as it was asked for, a ring "
            "the cheapest setting that is right, and a small dot any other that was tried."
        )
        figure = '<div class="charts flush"><figure id="cost-chart"></figure></div>' * charted
        advice = f'<ul class="notes" id="advice">{items}</ul>'
        return section("Error against time taken", figure + advice, about)

    def _time_charts(self) -> str:
        which = "that disagrees" if self._has_real_gap() else "of all"
        gap = section(
            "Gap between engines",
            '<figure id="divergence-chart"></figure>',
            f"The line is the distance between two engines at the actor {which} that is furthest "
            "apart at each moment. In the grey area it would not count: that is the actor's "
            f"tolerance, or {MARGIN:g} times its noise if that is more.",
        )
        energy = section(
            "Energy",
            '<figure id="energy-chart"></figure>',
            "Of motion and of height. Friction, damping and impacts lower it; motors, springs and "
            "solver error can raise it.",
        )
        return f'<div class="charts">{gap}{energy}</div>'

    def _has_real_gap(self) -> bool:
        return any(actor.verdict == "disagree" for actor in self._comparison.actors)

    def _engines(self) -> str:
        comparison, rows, notes = self._comparison, [], []
        for name, engine in comparison.engines.items():
            marks = ' <span class="badge agree">right</span>' * (name in comparison.right)
            if name == comparison.odd_backend:
                marks += ' <span class="badge disagree">odd one out</span>'
            rows.append(
                [
                    f'<span class="long">{self._engine(name)} '
                    f"<small>{escaped(engine.version)}</small>{marks}</span>",
                    number(engine.energy_drift, "J", sign="+"),
                    self._length(engine.deepest_overlap),
                    self._length(engine.worst_joint_error),
                    duration(engine.step_seconds),
                ]
            )
            own = (note.removeprefix(f"{name} ") for note in engine.warnings)
            notes += [f"<li>{self._engine(name)} {escaped(note)}</li>" for note in own]
        heads = ["Engine", "Energy drift", "Deepest overlap", "Worst joint error", "Time a step"]
        warnings = f'<ul class="notes">{"".join(notes)}</ul>' if notes else ""
        return section("Engines", table(heads, rows, numeric=range(1, 5)) + warnings)

    def _failures(self) -> str:
        items = "".join(
            f'<li><b>{escaped(name)}</b> <span class="badge">{escaped(failure.kind)}</span> '
            f"{escaped(failure.reason)}</li>"
            for name, failure in self._comparison.failures.items()
        )
        return items and section("Did not run", f'<ul class="notes" id="failures">{items}</ul>')

    def _actors(self) -> str:
        actors = self._comparison.actors
        rows = [
            [
                words(actor.name),
                badge(actor.verdict),
                self._length(actor.figures[1]),
                self._pair(actor.figures[0]),
                self._length(actor.tolerance),
                self._length(actor.figures[2]),
                self._jump(actor.divergence),
                words(actor.divergence.cause or "") if actor.divergence else NONE,
            ]
            for actor in actors[:_MOST_ROWS]
        ]
        heads = ["Actor", "Verdict", "Gap", "Between", "Tolerance", "Noise"]
        heads += ["Parted at", "Just before"]
        verdicts = [actor.verdict for actor in actors]
        tally = ", ".join(f"{verdicts.count(v):,} {v}" for v in reversed(_TITLES) if v in verdicts)
        names = [actor_attribute(actor.name) for actor in actors[:_MOST_ROWS]]
        about = f"{tally}; the worst first. A gap that disagrees is the widest before any chaos."
        return listing("Actors", about, heads, rows, (2, 4, 5), len(actors), attributes=names)

    def _readings(self) -> str:
        readings = sorted(self._comparison.readings, key=lambda each: -SEVERITY[each.verdict])
        names = list(self._comparison.engines)
        referred = any(reading.reference is not None for reading in readings)
        rows = [
            [
                words(reading.name),
                badge(reading.verdict),
                *(_reading(reading, name) for name in names),
                *[_figure(wording.reference_of(reading))] * referred,
                number(reading.tolerance),
                number(reading.noise),
                number(reading.time, "s"),
            ]
            for reading in readings[:_MOST_ROWS]
        ]
        heads = ["Reading", "Verdict", *map(self._engine, names), *["Reference"] * referred]
        heads += ["Tolerance", "Noise", "Read at"]
        about = "Of joints, and your own measures; the worst first."
        shown = sum(reading.verdict == "disagree" for reading in readings)
        numeric = range(2, len(heads))
        return listing("Readings", about, heads, rows, numeric, len(readings), shown=shown)

    def _distributions(self) -> str:
        found = self._comparison.distributions
        names = list(found[0].means) if found else []
        rows = [
            [
                words(each.name),
                badge(each.verdict),
                wording.unit_of(self._comparison, each) or NONE,
                *(_figure(wording.mean_of(each, name)) for name in names),
            ]
            for each in found
        ]
        heads = ["Statistic", "Verdict", "Unit", *map(self._engine, names)]
        about = "Past the onset of chaos: the mean and the standard deviation over nudged runs."
        shown = sum(each.verdict == "disagree" for each in found)
        return listing(
            "Ensembles", about, heads, rows, range(3, len(heads)), len(rows), shown=shown
        )

    def _engine(self, name: str) -> str:
        if name not in self._recordings:
            return escaped(name)
        color = list(self._recordings).index(name) % ENGINE_COLORS
        return f'<span class="engine" style="--color:var(--engine-{color})">{escaped(name)}</span>'

    def _pair(self, backends: tuple[str, str] | None) -> str:
        return " and ".join(map(self._engine, backends)) if backends else NONE

    def _jump(self, divergence: Divergence | None) -> str:
        if divergence is None:
            return NONE
        return (
            f'<button class="jump" data-time="{divergence.time}" title="Show this moment"'
            f"{actor_attribute(divergence.actor)}>{divergence.time:.2f} s</button>"
        )

    def _length(self, length: float | None) -> str:
        if length is None or not math.isfinite(length):
            return NONE
        return wording.length(self._comparison, length).replace(" ", "&nbsp;")


def _figure(text: str) -> str:
    return NONE if text == "-" else text.replace("-", "−")


def _reading(reading: Reading, backend: str) -> str:
    shown = _figure(wording.value_of(reading, backend))
    odd = [reading.odd_backend] if reading.odd_backend else reading.backends or ()
    return (
        f'<b class="odd">{shown}</b>' if reading.verdict == "disagree" and backend in odd else shown
    )
