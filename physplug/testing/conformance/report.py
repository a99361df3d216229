"""The suite's results as a table for people and as JSON for programs."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.progress import track
from rich.text import Text

import physplug as pp
from physplug.compare.runs.columns import columns_of
from physplug.output.tables import table
from physplug.testing.conformance.case import Case
from physplug.testing.conformance.entrant import Entrant
from physplug.testing.conformance.runner import Result, Status, results

_MARKS: dict[Status, str] = {
    "passed": " ",
    "differs": "*",
    "approximate": "~",
    "missed": "x",
    "skipped": " ",
    "failed": "!",
}
_LEGEND = "! failed   * a documented difference   ~ declared approximate   - not declared"
_HARD_LEGEND = "x past the tolerance   - not declared, or refused   ! raised an error"


def gather(backends: Sequence[str], selection: Sequence[Case]) -> list[Result]:
    """Run the cases on these backends, or on all that are installed, showing progress."""
    console = Console(stderr=True)
    names = [column.label for column in columns_of(",".join(backends))] if backends else []
    if not names:
        for info in pp.backends():
            if info.available:
                names.append(info.name)
            else:
                console.print(Text(f"{info.name} is left out: {info.problem}."), soft_wrap=True)
    for name in names:
        Entrant(name, {})
    found: list[Result] = []
    for name in names:
        quiet = not console.is_terminal
        found += results(
            name, track(selection, name, console=console, transient=True, disable=quiet)
        )
    if not found:
        raise pp.UnsupportedFeatureError(
            f"These cases are in dimensions that {' and '.join(names)} cannot simulate."
        )
    return found


def _percent(error: float) -> str:
    return f"{100 * error:.2f}%" if error < 10 else f"{100 * error:.0e}%"


def _cell(result: Result | None) -> str:
    if result is None:
        return ""
    if result.status == "skipped":
        shown = "-"
    elif result.error is None:
        shown = "raised"
    elif math.isinf(result.error):
        shown = "wrong"
    elif all(isinstance(reading.expected, bool) for reading in result.readings):
        shown = "right"
    else:
        shown = _percent(result.error)
    return shown + _MARKS[result.status]


def as_text(found: Sequence[Result], *, verbose: bool = False) -> str:
    """Each backend's error in each case, what lies behind the marked ones, and the totals."""
    backends = list(dict.fromkeys(result.backend for result in found))
    by_cell = {(result.case.name, result.backend): result for result in found}
    rows = [["case", "allowed", *(f"{backend} " for backend in backends)]]
    for case in dict.fromkeys(result.case for result in found):
        cells = [_cell(by_cell.get((case.name, backend))) for backend in backends]
        rows.append([case.name, f"{100 * case.tolerance:g}%", *cells])
    paragraphs = (
        [table(rows, right=range(1, len(rows[0])))],
        [_HARD_LEGEND if found[0].case.graded else _LEGEND]
        if any(result.status != "passed" for result in found)
        else [],
        [_in_full(result) for result in found] if verbose else _notes(found),
        [_totals(backend, found) for backend in backends],
    )
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _notes(found: Sequence[Result]) -> list[str]:
    """One line for each cause, as a single fault can fail every case."""
    names: dict[tuple[str, str, str], list[str]] = {}
    for result in found:
        if result.status not in ("passed", "skipped"):
            key = _MARKS[result.status], result.backend, result.note
            names.setdefault(key, []).append(result.case.name)
    return [
        f"{mark} {backend} {', '.join(cases[:3])}"
        + (f" and {len(cases) - 3} more" if len(cases) > 3 else "")
        + f": {note}"
        for (mark, backend, note), cases in names.items()
    ]


def _in_full(result: Result) -> str:
    case = result.case
    lines = [
        f"{_MARKS[result.status]} {result.backend} {case.name}: {result.note or result.status}",
        case.law,
        f"Allowed {100 * case.tolerance:g}%: {case.cause}.",
    ]
    for reading in result.readings:
        off = "" if isinstance(reading.expected, bool) else f" ({_percent(reading.error)})"
        lines.append(f"{reading}{off}")
    return "\n    ".join(lines)


def _totals(backend: str, found: Sequence[Result]) -> str:
    counts = Counter(result.status for result in found if result.backend == backend)
    return f"{backend}: " + ", ".join(f"{counts[s]} {s}" for s in _MARKS if counts[s])


def _finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def as_json(found: Sequence[Result]) -> dict[str, Any]:
    """An error is null where a case did not run to its end, or an answer was plainly wrong."""
    return {
        "passed": all(result.ok for result in found),
        "results": [
            {
                "backend": result.backend,
                "case": result.case.name,
                "dimensions": result.case.dimensions,
                "law": result.case.law,
                "status": result.status,
                "error": _finite(result.error),
                "tolerance": result.case.tolerance,
                "cause": result.case.cause,
                "note": result.note,
                "readings": [
                    {"what": what, "measured": _finite(measured), "expected": expected}
                    for what, measured, expected, _ in result.readings
                ],
            }
            for result in found
        ],
    }
