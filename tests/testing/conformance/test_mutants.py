import runpy
from pathlib import Path

import pytest

import physplug as pp
from physplug.testing import conformance

SCRIPT = runpy.run_path(str(Path(__file__).parents[3] / "scripts/mutants.py"))


@pytest.mark.slow
def test_no_mutant_survives(capsys):
    missing = set(SCRIPT["ENGINES"]) - {each.name for each in pp.backends() if each.available}
    if missing:
        pytest.skip(f"some mutants need {', '.join(missing)}")
    assert not SCRIPT["main"]([]), capsys.readouterr().out.splitlines()[-1]


def test_mutant_survives_unless_a_case_depends_on_it():
    def killer(*cases):
        return SCRIPT["killer"]("BodySpec.linear_damping", conformance.cases(*cases), 2)

    assert killer("free_fall", "projectile") is None
    assert killer("free_fall", "damping") == "damping"
