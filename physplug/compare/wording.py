"""A comparison's findings as sentences, for the terminal and the report alike."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from physplug.compare.findings import Accuracy, Distribution, Divergence, Findings, Reading
from physplug.compare.inquiry import REFINED
from physplug.compare.judging.tolerance import SIZE_SHARE, TRAVEL_SHARE


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _some(names: Sequence[str]) -> str:
    return listed(names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} more"])


def length(comparison: Findings, value: float | None) -> str:
    if value is None:
        return "-"
    if next(iter(comparison.engines.values())).recording.scene.units_per_meter != 1:
        return f"{value:.3g} units"
    if 0 < value < 0.000995:
        return f"{value * 1000:.2f} mm" if value >= 5e-6 else "under 0.01 mm"
    for scale, unit in ((0.01, "mm"), (1, "cm")):
        if value < scale * 0.995:
            return f"{value * (1000 if unit == 'mm' else 100):.1f} {unit}"
    return f"{value:,.2f} m"


def amount(comparison: Findings, quantity: str, value: float) -> str:
    """A distance if the quantity is an actor, and else a number in the reading's own unit."""
    if any(reading.name == quantity for reading in comparison.readings):
        return f"{value:.3g}"
    return length(comparison, value)


def digits(values: Iterable[float], difference: float) -> int:
    """How many significant digits show a difference between these values."""
    size = max((abs(value) for value in values if math.isfinite(value)), default=0.0)
    if not size or not 0 < difference < math.inf:
        return 4
    return min(max(4, math.ceil(math.log10(size / difference)) + 2), 17)


def value_of(reading: Reading, backend: str) -> str:
    if backend not in reading.values:
        return "-"
    value, gap = reading.values[backend], reading.difference * (reading.verdict != "agree")
    return "never" if math.isnan(value) else f"{value:.{digits(reading.values.values(), gap)}g}"


def reference_of(reading: Reading) -> str:
    if reading.reference is None or reading.uncertainty is None:
        return "-"
    if math.isnan(reading.reference):
        return "never"
    shown = digits([reading.reference], reading.uncertainty)
    return f"{reading.reference:.{shown}g} ± {reading.uncertainty:.2g}"


def mean_of(distribution: Distribution, backend: str) -> str:
    if backend not in distribution.means:
        return "-"
    means, (first, second) = distribution.means, distribution.backends
    gap = abs(means[first] - means[second]) * (distribution.verdict != "agree")
    mean = f"{means[backend]:.{digits(means.values(), gap)}g}"
    return f"{mean} ± {distribution.deviations[backend]:.2g}"


def unit_of(comparison: Findings, distribution: Distribution) -> str:
    if distribution.unit != "length":
        return distribution.unit
    meters = next(iter(comparison.engines.values())).recording.scene.units_per_meter == 1
    return "m" if meters else "units"


def _pair(backends: Sequence[str]) -> str:
    return " and ".join("its finest run" if name == REFINED else name for name in backends)


def tolerance_rule(comparison: Findings) -> str:
    if comparison.tolerance_given:
        return length(comparison, comparison.tolerance)
    return f"{SIZE_SHARE:.0%} of size + {TRAVEL_SHARE:.0%} of travel + one step"


def headline(comparison: Findings) -> str:
    engines = list(comparison.engines)
    if comparison.verdict == "inconclusive":
        text = f"There is no verdict, as {comparison.inconclusive}."
        if len(engines) == 1:
            return f"{text} {engines[0]} ran alone, with nothing to compare it with."
        return f"{text} No real difference showed between {listed(engines)}."
    found: list[Any] = []
    for things in (comparison.actors, comparison.readings, comparison.distributions):
        found = found or [each for each in things if each.verdict == comparison.verdict]
    names = [each.name for each in found]
    largest = length(comparison, max((each.difference for each in comparison.actors), default=0))
    if len(engines) == 1:
        text = f"Only {engines[0]} ran, so it was judged against its own limit at short steps."
        if comparison.verdict == "agree":
            return f"{text} It stays within {largest} of that."
        if comparison.verdict == "chaotic":
            return f"{text} It parts from that on {_some(names)}, but a nudge has a like effect."
        return f"{text} It is off on {_some(names)}: the step is too long."
    if comparison.verdict == "agree":
        return f"{listed(engines)} agree. They are at most {largest} apart."
    if comparison.verdict == "chaotic":
        text = f"The engines part on {_some(names)}, but a nudge has a like effect on each alone."
        if comparison.distributions:
            runs = min(min(each.runs.values()) for each in comparison.distributions)
            text += f" Over {runs} or more runs on each, no statistic tells them apart."
        return text
    return _disagreement(comparison, found)


def _disagreement(comparison: Findings, found: Sequence[Any]) -> str:
    by_engine: dict[str, list[str]] = {}
    for each in found:
        if each.odd_backend:
            by_engine.setdefault(each.odd_backend, []).append(each.name)
    if not by_engine:
        worst = getattr(found[0], "divergence", found[0])
        names = _some([each.name for each in found])
        return f"{_pair(worst.backends)} differ on {names}, by more than their own noise."
    (first, its), *rest = by_engine.items()
    more = "".join(f", and {engine} on {_some(own)}" for engine, own in rest)
    text = f"{first} differs from the others on {_some(its)}{more}, by more than their own noise."
    if warned := [name for name in by_engine if comparison.engines[name].approximated]:
        text += f" Part of this scene is only approximated by {listed(warned)}."
    return text


def evidence(comparison: Findings) -> Iterator[str]:
    """The worst actor, reading and distribution that disagree: who, on what, and by how much."""
    for actor in [each for each in comparison.actors if each.verdict == "disagree"][:1]:
        assert actor.divergence
        parting = actor.divergence
        yield (
            f"{_pair(parting.backends)} have {actor.name} {length(comparison, parting.distance)} "
            f"apart at {parting.peak_time:.2f} s, where {length(comparison, parting.tolerance)} "
            "would not matter."
        )
    for reading in [each for each in comparison.readings if each.verdict == "disagree"][:1]:
        assert reading.backends
        values = [f"{value_of(reading, b)} on {b}" for b in reading.backends if b in reading.values]
        if len(values) == 1:
            values.append(f"{reading.difference:.3g} from that in its finest run")
        yield (
            f"{reading.name} is {listed(values)}, "
            f"where a difference of {reading.tolerance:.3g} would not matter."
        )
    for each in [each for each in comparison.distributions if each.verdict == "disagree"][:1]:
        unit = unit_of(comparison, each)
        means = [
            f"{mean_of(each, b)} {unit}".strip() + f" over {each.runs[b]} nudged runs on {b}"
            for b in each.backends
        ]
        yield f"The {each.name} is {listed(means)}."


def parting(divergence: Divergence) -> str:
    kind = "First divergence" if divergence.real else "First divergence, within the noise"
    cause = f", after {divergence.cause}" if divergence.cause else ""
    return (
        f"{kind}: {divergence.actor} at {divergence.time:.2f} s{cause} "
        f"({' against '.join(divergence.backends)})."
    )


def ruling(comparison: Findings) -> str | None:
    """Who is right, and by what reference."""
    reference, right = comparison.reference, comparison.right
    if reference is None:
        reason = comparison.no_reference
        return reason and f"No engine can be called right, as there is no reference: {reason}."
    within = amount(comparison, reference.quantity, reference.uncertainty)
    source = f"the ladders of {listed(reference.backends)} meet"
    if reference.own_limit:
        source = f"{reference.setting.partition(':')[0]} settles as its step shrinks"
    who = f"{listed(right)} {'is' if len(right) == 1 else 'are'} right" if right else ""
    if len(right) == len(comparison.engines) > 1 and comparison.verdict == "disagree":
        who = f"Each is within tolerance of the reference, and {right[0]} is the nearest"
    text = (
        f"{who or 'No engine is right at these settings'}. The reference is where {source}, "
        f"to within {within}, for {_some(reference.covered)} until {reference.until:.2f} s."
    )
    if reference.uncovered:
        text += f" There is none for {_some(reference.uncovered)}."
    return text


def advice(comparison: Findings, name: str, accuracy: Accuracy) -> str:
    """How far off an engine is, and what it takes to be right."""
    error = amount(comparison, accuracy.quantity, accuracy.error)
    if accuracy.within:
        return f"{name} is within tolerance, {error} off on {accuracy.quantity}."
    text, remedy = f"{name} is {error} off on {accuracy.quantity}", accuracy.remedy
    if remedy:
        cost = f", at {times(remedy.cost)} the time" * math.isfinite(remedy.cost)
        left = amount(comparison, remedy.quantity, remedy.error)
        other = f" on {remedy.quantity}" * (remedy.quantity != accuracy.quantity)
        return f"{text}; {remedy.setting} brings it within {left}{other}{cost}."
    if accuracy.cause == "model":
        return f"{text}, and stays off however short the step: a difference of model."
    if len(accuracy.attempts) == 1:
        return f"{text}."
    return f"{text}, and no setting that the budget allowed brings it within tolerance."


def times(factor: float) -> str:
    return f"{factor:.1f}×" if factor < 9.95 else f"{factor:,.0f}×"
