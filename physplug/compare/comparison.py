"""The result of `compare`: its findings, and the ways to show them."""

from dataclasses import dataclass
from typing import Any

from physplug.compare.findings import Findings
from physplug.compare.summary import as_data, summary
from physplug.compare.wording import headline
from physplug.discovery.renderer import renderer


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(Findings):
    """What `compare` found. `print` gives its summary."""

    @property
    def headline(self) -> str:
        """The verdict as a sentence or two."""
        return headline(self)

    def to_data(self) -> dict[str, Any]:
        """All but the arrays, as `compare --json` prints it."""
        return as_data(self)

    def __str__(self) -> str:
        return summary(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return renderer().notebook_html(self)
