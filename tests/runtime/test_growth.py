"""Four times the work takes about four times the lines of Python, ours and the adapters'."""

import gc
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import physplug as pp
from physplug.geometry import solid_proximity

pytestmark = pytest.mark.filterwarnings("ignore::physplug.PhysplugWarning")

GROWTH = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "growth.py"))


def lines_run(work):
    lines = 0

    def count(frame, event, _):
        nonlocal lines
        lines += event == "line"
        return count

    before = sys.gettrace()
    gc.disable()  # the finalizers of earlier tests' worlds would count too
    sys.settrace(count)
    try:
        work()
    finally:
        sys.settrace(before)
        gc.enable()
    return lines


NEEDS = {
    "destroy_tiles_near_a_sleeper": ["sleep"],
    "put_to_sleep": ["sleep"],
    "queries_on_a_chain": ["chains"],
}
JOBS = [pytest.param(j, marks=pytest.mark.requires(*NEEDS.get(j, ()))) for j in GROWTH["JOBS"]]


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.slow("mujoco", "rapier")
def test_cost_grows_no_faster_than_the_job(system, job):
    def build(n):
        return GROWTH["JOBS"][job](system.create_world(gravity=(0, -9.81)), n)

    small, large = lines_run(build(40)), lines_run(build(160))
    # A cost for each pair of objects tends to 16. Work that is put off may fall on either side.
    # MuJoCo compiles the whole world for each new actor.
    flat = job in GROWTH["FLAT"] and (system.name, job) != ("mujoco", "shots_among_static_actors")
    assert large < (1.2 if flat else 5) * small


def test_mesh_queries_test_only_the_triangles_nearby(planted, monkeypatch):
    side, tested = 40, []
    vertices = [(x, np.sin(x) / 5, z) for z in range(side + 1) for x in range(side + 1)]
    corners = [z * (side + 1) + x for z in range(side) for x in range(side)]
    triangles = [
        each
        for a in corners
        for each in ((a, a + side + 1, a + 1), (a + 1, a + side + 1, a + side + 2))
    ]
    world = pp.system("faithful").create_world(gravity=(0, -10, 0))  # it has no queries of its own
    world.create_static_actor(pp.Mesh(vertices=vertices, triangles=triangles))
    search = solid_proximity.BoxTree._search

    def counting(tree, meets):
        return search(
            tree, lambda lower, upper: (tested.append(len(lower)), meets(lower, upper))[1]
        )

    monkeypatch.setattr(solid_proximity.BoxTree, "_search", counting)
    assert world.ray_cast((7, 5, 3.5), (7, -5, 3.5)).point.y == pytest.approx(
        np.sin(7) / 5, abs=1e-5
    )
    assert world.shapes_overlapping(pp.Sphere(0.3), position=(9, 0, 9))
    assert not world.shapes_overlapping(pp.Sphere(0.1), position=(11, 0.1, 9))
    assert 0 < sum(tested) < len(triangles) / 3
