"""Cutting a scene down to the least that still shows a disagreement, by delta debugging."""

from __future__ import annotations

import math
import os
import shlex
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from physplug.compare.comparison import Comparison
from physplug.compare.contest import Contest, runner_for
from physplug.compare.runs.runner import Runner
from physplug.execution.subject import SubjectLike
from physplug.model import checks
from physplug.model.errors import InvalidValueError, PhysplugError
from physplug.model.joints import Gear
from physplug.model.scene import Scene
from physplug.recording.frames import distinct_names
from physplug.recording.measures import MeasuresLike, checked_measures

_LEAST_STEPS = 4


@dataclass(frozen=True, kw_only=True)
class Shrunk:
    """A small scene on which two engines still disagree."""

    scene: Scene[Any]
    """What is left. Its property `compare` holds the options that show the disagreement."""
    backends: Sequence[str]
    """The two that disagree, or the one that is off its own limit."""
    seconds: float
    """How long it must run."""
    comparison: Comparison
    """Of the small scene."""
    complete: bool
    """False if the time limit ended the search."""

    def account(self, path: str | os.PathLike[str]) -> str:
        """What is left, and the command that shows the disagreement once it is saved at `path`."""
        return (
            f"Shrunk to {len(self.scene.actors)} actors, {len(self.scene.joints)} joints and "
            f"{self.seconds:.3g} s{'' if self.complete else ', when the time limit ended it'}. "
            f"To see it:\n  physplug compare {shlex.quote(os.fspath(path))} "
            f"{self.scene.properties['compare']}"
        )


def shrink(
    scene: SubjectLike,
    comparison: Comparison,
    *,
    measures: MeasuresLike | None = None,
    tolerances: Mapping[str, float] | None = None,
    time_limit: float = 120.0,
    timeout: float | None = 120.0,
    progress: Callable[[int, int], object] | None = None,
) -> Shrunk:
    """Remove actors, joints and time from a scene for as long as its disagreement lasts.

    `comparison` is what `compare` found of `scene`, with these `measures` and `tolerances`. Of a
    function, the world is taken as it starts. The search ends after `time_limit` seconds.
    """
    checks.instance(comparison, Comparison, "comparison")
    if comparison.verdict != "disagree":
        raise InvalidValueError(
            f"Only a disagreement can be shrunk, and the verdict is {comparison.verdict}."
        )
    deadline = time.monotonic() + checks.positive(time_limit, "time_limit")
    actor, backends = _dispute(comparison)
    tolerance = comparison.tolerance if comparison.tolerance_given else None
    subject = Contest.of(scene, backends).subject
    if not isinstance(subject, Scene):
        subject = comparison.engines[backends[0]].recording.scene_at(0)

    def contest(candidate: Scene[Any], seconds: float) -> Contest:
        # Measures name actors, and would keep them from being removed.
        asked = (None, None) if actor else (measures, tolerances)
        return Contest.of(candidate, backends, seconds, tolerance, *asked)

    with runner_for(timeout, progress) as runner:
        ensembles = any(each.verdict == "disagree" for each in comparison.distributions)
        search = _Search(runner, contest, subject, comparison.seconds, deadline, ensembles)
        search.run(actor)
        result = contest(search.scene, search.seconds).hold(runner)
    if result.verdict != "disagree":
        raise InvalidValueError(
            f"The scene alone does not show the disagreement: its verdict is {result.verdict}. "
            "What a function does to a running world cannot be written in a scene."
        )
    options = f"--backends {','.join(backends)} --seconds {search.seconds:.6g}"
    options += f" --tolerance {tolerance:g}" if tolerance else ""
    for measure in () if actor else checked_measures(measures).values():
        options += f" --measure {shlex.quote(measure)}" if isinstance(measure, str) else ""
    return Shrunk(
        scene=search.scene.replace(properties={**subject.properties, "compare": options}),
        backends=backends,
        seconds=search.seconds,
        comparison=result,
        complete=not search.cut_short,
    )


def _dispute(comparison: Comparison) -> tuple[str | None, list[str]]:
    """The actor on which engines first disagree, if any, and those engines."""
    first = comparison.first_divergence
    found: list[Any] = [first] if first and first.real else []
    others: list[Any] = [*comparison.readings, *comparison.distributions]
    found += [each for each in others if each.verdict == "disagree"]
    if "recorded" in found[0].backends:
        raise InvalidValueError("A recording cannot be run again, so it cannot be shrunk.")
    backends = [name for name in found[0].backends if name in comparison.engines]
    return getattr(found[0], "actor", None), backends


class _Search:
    def __init__(
        self,
        runner: Runner,
        contest: Callable[[Scene[Any], float], Contest],
        scene: Scene[Any],
        seconds: float,
        deadline: float,
        ensembles: bool,
    ) -> None:
        self._runner, self._contest, self._ensembles = runner, contest, ensembles
        self.scene, self.seconds, self._deadline = scene, seconds, deadline
        self.cut_short = False

    def run(self, actor: str | None) -> None:
        names = distinct_names(self.scene.actors, "actor")
        if actor in names:
            # Most often it takes only that actor, what it is jointed to, and the ground.
            ground = [i for i, each in enumerate(self.scene.actors) if each.kind != "dynamic"]
            assembly = _assembly(self.scene, names.index(actor))
            self._accepts(with_only(self.scene, {*ground, *assembly}))
        self._shorten()
        size = None
        while size != (size := _size(self.scene)):
            self._thin("actors", with_only)
            self._thin("joints", lambda scene, kept: with_only(scene, joints=kept))
            self._thin("affectors", _with_affectors)
        self._shorten()

    def _accepts(self, scene: Scene[Any], seconds: float | None = None) -> bool:
        """Take a candidate if the engines disagree on it."""
        if time.monotonic() > self._deadline:
            self.cut_short = True
            return False
        seconds = self.seconds if seconds is None else seconds
        try:
            contest = self._contest(scene, seconds)
            inquiry, shortfall = contest.judge(self._runner, ensembles=self._ensembles)
        except PhysplugError:
            return False  # such as a measure whose actor has gone
        if shortfall or inquiry.verdict != "disagree":
            return False
        self.scene, self.seconds = scene, seconds
        return True

    def _thin(self, part: str, keep: Callable[[Scene[Any], Collection[int]], Scene[Any]]) -> None:
        """Drop halves, then quarters, and at last each one."""
        chunk = len(getattr(self.scene, part))
        while chunk and not self.cut_short:
            chunk, start = math.ceil(chunk / 2), 0
            while start < (count := len(getattr(self.scene, part))) and not self.cut_short:
                kept = {*range(start), *range(start + chunk, count)}
                if not self._accepts(keep(self.scene, kept)):
                    start += chunk
            chunk *= chunk > 1

    def _shorten(self) -> None:
        step = self.scene.time_step
        short, long = _LEAST_STEPS, round(self.seconds / step)
        while long - short > max(long // 8, 1):
            middle = (short + long) // 2
            short, long = (
                (short, middle) if self._accepts(self.scene, middle * step) else (middle, long)
            )


def _size(scene: Scene[Any]) -> int:
    return len(scene.actors) + len(scene.joints) + len(scene.affectors)


def _assembly(scene: Scene[Any], actor: int) -> set[int]:
    links = [{e.first, e.second} for e in scene.joints if not isinstance(e.joint, Gear)]
    found = {actor}
    while (
        more := {end for link in links if link & found for end in link if end is not None} - found
    ):
        found |= more
    return found


def _with_affectors(scene: Scene[Any], kept: Collection[int]) -> Scene[Any]:
    return scene.replace(affectors=[scene.affectors[index] for index in sorted(kept)])


def _renumbered(kept: Iterable[int]) -> dict[int | None, int | None]:
    return {None: None, **{old: new for new, old in enumerate(sorted(kept))}}


def with_only(
    scene: Scene[Any], actors: Collection[int] | None = None, joints: Collection[int] | None = None
) -> Scene[Any]:
    """Without the other actors and joints, nor anything that needs one of them."""
    actor = _renumbered(range(len(scene.actors)) if actors is None else actors)
    wanted = {i: e for i, e in enumerate(scene.joints) if joints is None or i in joints}
    gears = {index for index, entry in wanted.items() if isinstance(entry.joint, Gear)}
    plain = {i for i in wanted.keys() - gears if {wanted[i].first, wanted[i].second} <= {*actor}}
    joint = _renumbered(plain | {i for i in gears if {wanted[i].first, wanted[i].second} <= plain})
    zone = _renumbered(index for index, each in enumerate(scene.zones) if each.follow in actor)

    def reconnected(index: int) -> Any:
        ends = joint if index in gears else actor
        return wanted[index].replace(
            first=ends[wanted[index].first], second=ends[wanted[index].second]
        )

    return scene.replace(
        actors=[scene.actors[index] for index in actor if index is not None],
        joints=[reconnected(index) for index in joint if index is not None],
        zones=[
            each.replace(follow=actor[each.follow]) for each in scene.zones if each.follow in actor
        ],
        affectors=[
            each.replace(zone=zone[each.zone]) for each in scene.affectors if each.zone in zone
        ],
        images=[
            each.replace(actor=actor[each.actor]) for each in scene.images if each.actor in actor
        ],
    )
