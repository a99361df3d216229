import runpy
from pathlib import Path

import physplug as pp
from physplug.testing import conformance

MARBLES = runpy.run_path(str(Path(__file__).with_name("released_backend.py")))["MARBLES"]


def test_it_runs_the_guides_example():
    world = pp.system(MARBLES).create_world(gravity=(0, -10))
    world.create_static_actor(pp.Circle(radius=10), position=(0, -10))
    ball = world.create_dynamic_actor(pp.Circle(radius=0.5), position=(0, 2), restitution=0.5)
    world.run(seconds=3)
    assert abs(ball.position.y - 0.5) < 0.1


def test_it_passes_what_it_declares():
    results = conformance.run(MARBLES)
    assert [(result.case.name, result.note) for result in results if not result.ok] == []
    assert sum(result.status == "passed" for result in results) > 30
