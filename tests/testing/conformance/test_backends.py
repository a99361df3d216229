"""Every backend conforms, and the docs say what it declares."""

import runpy
from pathlib import Path

import pytest

from physplug.testing import conformance


def check(backend, case):
    [result] = conformance.run(backend, [case])
    if result.status == "skipped":
        pytest.skip(f"{backend} {result.note}")
    assert result.ok, result.note


@pytest.mark.parametrize("case", conformance.cases(dimensions=2), ids=lambda case: case.name)
def test_backend_conforms_in_2d(backend, case):
    check(backend, case)


@pytest.mark.parametrize("case", conformance.cases(dimensions=3), ids=lambda case: case.name)
def test_backend_conforms_in_3d(backend3d, case):
    check(backend3d, case)


def test_capability_tables_are_current():
    script = runpy.run_path(str(Path(__file__).parents[3] / "docs/backends/capabilities.py"))
    written = script["PAGE"].read_text(encoding="utf-8")
    assert written == script["page"](), "Run: python docs/backends/capabilities.py"
