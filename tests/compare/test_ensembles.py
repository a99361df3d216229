import numpy as np
import pytest
from scipy.stats import ttest_ind

from physplug.compare import compare
from physplug.compare.judging.ensemble import _welch


@pytest.mark.slow
def test_wrong_friction_shows_in_a_heap(planted, stage):
    scene, options = stage.scene("heap"), {"seconds": 3, "budget": 1000}
    wrong = compare(scene, "builtin,slick", measures=["energy"], **options)
    assert wrong.verdict == "disagree", wrong
    found = {each.name.split(" of ")[0]: each for each in wrong.distributions}
    # With less friction, more slides and less rolls.
    assert found["rolling share"].means["slick"] < found["rolling share"].means["builtin"]
    assert "energy" in [each.name for each in wrong.distributions]
    assert "nudged runs on slick" in str(wrong)
    assert "Ensembles" in wrong._repr_html_()


def test_the_test_of_means_is_welchs():
    dice = np.random.default_rng(0)
    first, second = dice.normal(0, 1, 6), dice.normal(2, 3, 12)
    assert _welch(first, second) == pytest.approx(ttest_ind(first, second, equal_var=False).pvalue)
