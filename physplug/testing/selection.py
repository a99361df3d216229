"""Which backends a run of pytest uses, and which of them must be there."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Selection:
    chosen: tuple[str, ...] = ()
    """Those named with `--backend`. None named means all."""
    required: tuple[str, ...] = ()
    used: set[tuple[str, int]] = field(default_factory=set)
    """The backends that the present test has used, and in how many dimensions."""

    def names(self, dimensions: int | None = None) -> list[str]:
        """The backends to run on. It imports no engine."""
        from physplug.discovery.registry import declared_backends

        declared = {backend.name: backend for backend in declared_backends()}
        wanted = self.chosen or [*declared, *(name for name in self.required if name != "all")]
        return [
            name
            for name in dict.fromkeys(wanted)
            if dimensions is None or name not in declared or dimensions in declared[name].features
        ]

    def requires(self, backend: str) -> bool:
        return backend in self.chosen or backend in self.required or "all" in self.required


def split_names(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for value in values for name in value.replace(",", " ").split())


running: list[Selection] = [Selection()]
"""The last is that of the present run of pytest, which may be inside another."""
