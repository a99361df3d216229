import math

import numpy as np
import pytest

import physplug as pp


def test_the_tower_stands_for_ten_seconds(backend, shared):
    scene = pp.load(shared / "scenes/physix/wrecking-ball.physix")
    world = pp.system(backend).create_world(scene)
    world.run(seconds=10)
    drifts = [
        math.dist(start.position, position)
        for start, position in zip(scene.actors, world.state().positions, strict=True)
        if start.name in ("tall", "wide")
    ]
    assert len(drifts) == 66
    # Box2D 2.3 rests each of the twelve layers 1.5 cm above the one below.
    assert max(drifts) < (0.20 if backend == "box2d" else 0.05)


def test_the_teeter_totter_stays_on_its_pivot_and_its_load_in_the_room(backend, shared):
    world = pp.system(backend).create_world(pp.load(shared / "scenes/physix/teeter-totter.physix"))
    world.run(seconds=10)
    assert math.dist(world.actor("platform").position, (2, 0.65)) == pytest.approx(0.1, abs=0.02)
    positions = np.array([world.actor(name).position for name in ("box", "circle")])
    assert ((positions > 0) & (positions < (4, 2))).all()
