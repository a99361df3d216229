import pytest

import physplug as pp


@pytest.fixture
def slide():
    """A box that slides v² / (2 μ g), and beside it a wheel on a motor."""
    world = pp.system("builtin").create_world(gravity=(0, -10))
    ice = world.create_material(friction=0.5, name="ice")
    world.create_static_actor(pp.Box(size=(100, 1)), position=(0, -0.5), material=ice, name="floor")
    world.create_dynamic_actor(
        pp.Box(size=(1, 0.5)), position=(0, 0.25), velocity=(2, 0), material=ice, name="box"
    )
    wheel = world.create_dynamic_actor(pp.Circle(radius=0.5), position=(-5, 5), name="wheel")
    world.create_joint(pp.Revolute(limits=(-9, 9)), wheel, name="axle")
    return world.to_scene()
