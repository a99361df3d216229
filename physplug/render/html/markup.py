"""The report's numbers, badges and tables, as HTML."""

import json
import math
from collections.abc import Iterable, Sequence

from physplug.render.painters.svg import escaped

NONE = '<span class="none">–</span>'
_FIRST_ROWS = 8


def words(text: str) -> str:
    """Text for a cell, which goes on in a next line if it is long."""
    return f'<span class="long">{escaped(text)}</span>'


def actor_attribute(name: str) -> str:
    # As JSON, since an attribute cannot hold every character that a name can.
    return f' data-actor="{escaped(json.dumps(name))}"'


def number(value: float | None, unit: str = "", sign: str = "") -> str:
    if value is None or not math.isfinite(value):
        return NONE
    digits = f"{value:{sign},.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0.0:{sign}.3g}"
    return digits.replace("-", "−") + (unit and f"&nbsp;{unit}")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    return number(1e6 * seconds, "µs") if seconds < 999e-6 else number(1e3 * seconds, "ms")


def badge(verdict: str) -> str:
    return f'<span class="badge {verdict}">{verdict}</span>'


def section(title: str, body: str, about: str = "") -> str:
    lead = about and f'<p class="about">{about}</p>'
    return f"<section><h2>{title}</h2>{lead}{body}</section>"


def listing(
    title: str,
    about: str,
    heads: Sequence[str],
    rows: Sequence[Sequence[str]],
    numeric: Sequence[int],
    total: int,
    *,
    shown: int = 0,
    attributes: Sequence[str] = (),
) -> str:
    """A table whose later rows are folded away, but never the first `shown`."""
    if not rows:
        return ""
    shown = max(shown, _FIRST_ROWS)
    body = table(heads, rows, numeric, shown, attributes)
    if len(rows) > shown:
        more = f"Show all {total:,}" if total == len(rows) else f"Show the first {len(rows):,}"
        body += f'<button class="unfold" aria-expanded="false">{more}</button>'
    return section(title, body, about)


def table(
    heads: Sequence[str],
    rows: Iterable[Sequence[str]],
    numeric: Sequence[int],
    folded_from: float = math.inf,
    attributes: Sequence[str] = (),
) -> str:
    def cells(row: Sequence[str], tag: str) -> str:
        kinds = [' class="number"' if i in numeric else "" for i in range(len(row))]
        return "".join(
            f"<{tag}{kind}>{cell}</{tag}>" for kind, cell in zip(kinds, row, strict=True)
        )

    body = "".join(
        f"<tr{' class=folded' * (i >= folded_from)}{''.join(attributes[i : i + 1])}>"
        f"{cells(row, 'td')}</tr>"
        for i, row in enumerate(rows)
    )
    return (
        f'<div class="table" tabindex="0"><table><thead><tr>{cells(heads, "th")}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )
