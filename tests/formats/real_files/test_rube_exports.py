import runpy
import statistics
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import physplug as pp

scores = SimpleNamespace(**runpy.run_path(Path(__file__).parents[3] / "benchmarks/rube_scores.py"))

pytestmark = pytest.mark.requires("jointed_collision", "chains", "sleep")

# Engines of Box2D's family solve most like it.
LEAST_MEAN_SCORE = {"box2d": 0.99, "builtin": 0.95, "box2d3": 0.95}
SMALL_FILE_BYTES = 150_000


def score(backend, shared, name):
    bodies = scores.references(shared / "scenes")[name]
    return scores.score(scores.misses(backend, shared / "scenes/rube" / name, bodies), bodies)


@pytest.mark.slow("ode", "physx", "rapier")
def test_exports_end_their_first_second_where_box2d_has_them(backend, shared):
    by_file = {name: score(backend, shared, name) for name in scores.references(shared / "scenes")}
    assert statistics.mean(by_file.values()) >= LEAST_MEAN_SCORE.get(backend, 0.92), by_file
    for name in ("rube.json", "bodies2.json", "dominotower.json"):
        assert by_file[name] >= (0.95 if backend == "box2d" else 0.85), name


@pytest.mark.slow
@pytest.mark.parametrize("large", [False, True])
def test_exports_stay_finite_for_ten_seconds(backend, shared, large):
    files = sorted((shared / "scenes/rube").glob("*.json"))
    files = [file for file in files if (file.stat().st_size > SMALL_FILE_BYTES) == large]
    assert files
    for file in files:
        world = pp.system(backend).create_world(pp.load(file))
        world.run(seconds=10)
        state = world.state()
        assert np.isfinite(state.positions).all(), file.name
        assert np.isfinite(state.velocities).all(), file.name
