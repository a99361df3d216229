"""Writes the tables in hard-scenes.md, by running every backend. All must be installed.

python docs/backends/hard_scenes.py
"""

import math
import platform
import sys
from collections.abc import Sequence
from pathlib import Path

from capabilities import table

import physplug as pp
from physplug.discovery.registry import declared_backends
from physplug.testing import conformance

PAGE = Path(__file__).with_name("hard-scenes.md")
MARKER = "<!-- hard_scenes.py writes the rest of this page. -->\n"


def columns() -> list[str]:
    """A backend that can also run as its engine comes has a column for that."""
    return [
        name
        for each in declared_backends()
        for name in (each.name, *[f"{each.name}:stock"] * ("stock" in each.options))
    ]


def cell(result: conformance.Result) -> str:
    if result.status == "failed":
        sys.exit(f"{result.backend} {result.case.name}: {result.note}")
    if result.error is None:
        return "-"
    if math.isinf(result.error):
        return "**blows up**"
    percent = 100 * result.error
    shown = f"{percent:.1f}%" if percent < 10 else f"{percent:.0f}%" if percent < 999 else ">999%"
    return shown if result.status == "passed" else f"**{shown}**"


def score(results: Sequence[conformance.Result]) -> str:
    run = [result for result in results if result.status != "skipped"]
    return f"{sum(result.status == 'passed' for result in run)} of {len(run)}"


def grades(dimensions: int) -> str:
    cases = conformance.cases(dimensions=dimensions, hard=True)
    found = {name: its for name in columns() if (its := conformance.run(name, cases))}
    rows = [
        (f"`{case.name.removesuffix('_3d')}`", *(cell(its[i]) for its in found.values()))
        for i, case in enumerate(cases)
    ]
    rows.append(("right, of those run", *map(score, found.values())))
    return f"\n## In {dimensions}D\n\n" + table(("scene", *found), rows)


def page() -> str:
    versions = ", ".join(f"{b.name} {pp.system(b.name).version}" for b in declared_backends())
    laws = {case.name.removesuffix("_3d"): case for case in conformance.cases(hard=True)}
    rows = [(f"`{name}`", case.law, f"{100 * case.tolerance:g}%") for name, case in laws.items()]
    return (
        PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
        + MARKER
        + f"\nMeasured on {platform.machine()} {platform.system()}, with {versions}.\n"
        + grades(2)
        + grades(3)
        + "\n## The scenes\n\n"
        + table(("scene", "what should happen", "right up to"), rows)
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
