"""The suite's results as a table for people and as JSON for programs."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

import physplug as pp
from physplug.testing.conformance.case import Case
from physplug.testing.conformance.runner import Result, Status, results

_MARKS: dict[Status, tuple[str, str]] = {
    "passed": ("", ""),
    "differs": ("*", "yellow"),
    "approximate": ("~", "yellow"),
    "skipped": ("", "dim"),
    "failed": ("!", "bold red"),
}


def gather(backends: Sequence[str], selection: Sequence[Case]) -> list[Result]:
    """Run the cases on these backends, or on all that are installed, showing progress."""
    console = Console(stderr=True)
    names = list(dict.fromkeys(name for given in backends for name in given.split(",")))
    if not names:
        for info in pp.backends():
            if info.available:
                names.append(info.name)
            else:
                console.print(Text(f"{info.name} is left out: {info.problem}."), soft_wrap=True)
    for name in names:
        pp.system(name)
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


def percent(error: float) -> str:
    return f"{100 * error:.2f}%" if error < 10 else f"{100 * error:.0e}%"


def _cell(result: Result | None) -> Text:
    if result is None:
        return Text("")
    mark, style = _MARKS[result.status]
    if result.status == "skipped":
        shown = "-"
    elif result.error is None:
        shown = "raised"
    elif math.isinf(result.error):
        shown = "wrong"
    elif all(isinstance(reading.expected, bool) for reading in result.readings):
        shown = "right"
    else:
        shown = percent(result.error)
    return Text(f"{shown}{mark or ' '}", style)


def print_table(found: Sequence[Result], *, verbose: bool = False) -> None:
    """Each backend's error in each case, what lies behind the marked ones, and the totals."""
    backends = list(dict.fromkeys(result.backend for result in found))
    by_cell = {(result.case.name, result.backend): result for result in found}
    table = Table("case", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=0)
    for heading in ("allowed", *backends):
        table.add_column(f" {heading} ", justify="right")
    for case in dict.fromkeys(result.case for result in found):
        cells = [_cell(by_cell.get((case.name, backend))) for backend in backends]
        table.add_row(case.name, f"{100 * case.tolerance:g}% ", *cells)
    # A narrow terminal may wrap a row, but must not cut a figure short.
    console = Console(highlight=False, soft_wrap=True, width=max(120, 40 + 20 * len(backends)))
    console.print(table)
    console.print(
        "\n! failed   * a documented difference   ~ declared approximate   - not declared"
    )
    for result in found:
        if verbose or result.status not in ("passed", "skipped"):
            console.print(_explanation(result, verbose))
    console.print()
    for backend in backends:
        counts = Counter(result.status for result in found if result.backend == backend)
        totals = ", ".join(f"{counts[status]} {status}" for status in _MARKS if counts[status])
        console.print(Text(f"{backend}: {totals}", "bold red" if counts["failed"] else "green"))


def _explanation(result: Result, verbose: bool) -> Text:
    mark, style = _MARKS[result.status]
    text = Text.assemble((f"{mark or ' '} {result.backend} {result.case.name}", style))
    text.append(f": {result.note or result.status}")
    if verbose:
        text.append(f"\n    {result.case.law}")
        text.append(f"\n    Allowed {100 * result.case.tolerance:g}%: {result.case.cause}.")
        for reading in result.readings:
            off = "" if isinstance(reading.expected, bool) else f" ({percent(reading.error)})"
            text.append(f"\n    {reading}{off}")
    return text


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
