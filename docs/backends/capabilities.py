"""Writes the tables in index.md from what the backends declare.

python docs/backends/capabilities.py
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from physplug.discovery.registry import declared_backends
from physplug.plugin import FEATURES, Backend, Support
from physplug.testing import conformance

PAGE = Path(__file__).with_name("index.md")
MARKER = "<!-- capabilities.py writes the rest of this page. -->\n"
OURS = ("builtin", "pymunk", "box2d", "box2d3", "ode", "physx", "mujoco", "rapier")
WORDS = {"native": "yes", "emulated": "emulated", "approximate": "approximate", "unsupported": "no"}


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (headings, *rows)]
    lines.insert(1, " | ".join("---" for _ in headings))
    return "".join(f"| {line} |\n" for line in lines)


def has_it(support: Support) -> str:
    return WORDS[support.level] + (f", to {100 * support.bound:g}%" if support.bound else "")


def capabilities(backends: Sequence[Backend], dimensions: int) -> str:
    backends = [each for each in backends if dimensions in each.features]
    if not backends:
        return ""
    tested = {need for case in conformance.cases(dimensions=dimensions) for need in case.needs}
    supports = {
        feature: [each.support(feature, dimensions) for each in backends]
        for feature in FEATURES
        if feature in tested
    }
    levels = [(f"`{name}`", *(WORDS[s.level] for s in row)) for name, row in supports.items()]
    alike = defaultdict(list)
    for i, backend in enumerate(backends):
        for name, row in supports.items():
            if row[i].note:
                alike[backend.name, row[i]].append(f"`{name}`")
    notes = [
        (backend, ", ".join(names), has_it(support), support.note)
        for (backend, support), names in alike.items()
    ]
    return (
        f"\n## Features in {dimensions}D\n\n"
        + table(("feature", *(each.name for each in backends)), levels)
        + "\n"
        + table(("backend", "feature", "has it", "how, or why not"), notes)
    )


def differences(backends: Sequence[Backend]) -> str:
    rows = [
        (backend.name, f"`{case.name}`", f"{100 * case.tolerance:g}%", f"{100 * size:g}%", cause)
        for backend in backends
        for case in conformance.cases()
        if case.name in backend.differences
        for size, cause in [backend.differences[case.name]]
    ]
    headings = ("backend", "case", "common tolerance", "its bound", "cause")
    return "\n## Where a solver differs\n\n" + table(headings, rows) if rows else ""


def page() -> str:
    backends = [each for each in declared_backends() if each.name in OURS]
    prose = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    tables = capabilities(backends, 2) + capabilities(backends, 3) + differences(backends)
    return prose + MARKER + tables


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
