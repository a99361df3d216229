"""`test_pages.py` runs the guides' backends through the suite. This holds what they claim."""

import re
from pathlib import Path

from physplug.testing import conformance

DOCS = Path(__file__).parents[2] / "docs"


def test_3d_backend_is_under_150_lines_and_has_cases_to_pass():
    guide = (DOCS / "writing-a-3d-backend.md").read_text(encoding="utf-8")
    source = re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1]
    assert source.count("\n") < 150
    names = {}
    exec(source, names)
    selection = conformance.cases("filters", "inertia_tensor_3d", "head_on*", "restitution_by*")
    assert sum(r.status == "passed" for r in conformance.run(names["BUBBLES"], selection)) == 6


def test_table_of_hard_scenes_has_each_scene():
    page = (DOCS / "backends/hard-scenes.md").read_text(encoding="utf-8")
    for case in conformance.cases(hard=True):
        assert case.law in page, "Run: python docs/backends/hard_scenes.py"
