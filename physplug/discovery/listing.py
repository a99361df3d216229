"""The backends as `physplug backends` prints them."""

from collections.abc import Sequence
from typing import Any

from physplug.discovery.registry import BackendInfo
from physplug.output.tables import table


def backend_table(backends: Sequence[BackendInfo]) -> str:
    rows = [("backend", "version", "runs", "")]
    for each in backends:
        remedy = f" To get it: {each.install}" if each.install else ""
        note = each.description if each.available else f"Cannot run: {each.problem}.{remedy}"
        runs = ", ".join(f"{count}D" for count in each.dimensions)
        rows.append((each.name, each.version or "missing", runs, note))
    return table(rows)


def backend_data(backend: BackendInfo) -> dict[str, Any]:
    return {
        "name": backend.name,
        "available": backend.available,
        "version": backend.version,
        "problem": backend.problem,
        "install": backend.install,
        "description": backend.description,
        "dimensions": backend.dimensions,
        "features": {
            f"{count}d": {name: support.level for name, support in features.items()}
            for count, features in backend.features.items()
        },
    }
