"""When a model is compiled, and what becomes of MuJoCo's own complaints."""

from itertools import product

import pytest
from pytest import approx

import physplug as pp

BALL, BOX = pp.Sphere(radius=0.2), pp.Box(size=(1, 1, 1))


@pytest.fixture
def compiled(system, monkeypatch):
    from physplug_mujoco import simulation

    models, make = [], simulation.Model
    monkeypatch.setattr(simulation, "Model", lambda *given: models.append(1) or make(*given))
    return models


def test_many_changes_and_queries_cost_one_model(world3d, compiled):
    falling = world3d.create_dynamic_actor(BALL)
    world3d.run(seconds=0.5)
    for x in range(1, 20):
        ball = world3d.create_dynamic_actor(BALL, position=(x, 0, 0))
        world3d.create_joint(pp.Revolute(), ball)
        assert world3d.ray_cast((x, 1, 0), (x, -1, 0)).actor is ball
    ball.destroy()
    world3d.run(seconds=0.5)
    assert len(compiled) == 2
    assert falling.velocity.y == approx(-10)


@pytest.mark.parametrize("stock", [False, True])
def test_driving_steering_and_resetting_cost_no_model(system, compiled, stock):
    world = system.create_world(gravity=(0, 0, 0), backend_options={"mujoco": {"stock": stock}})
    arm, wheel = (world.create_dynamic_actor(BALL, position=(x, 0, 0), inertia=1) for x in (0, 2))
    hinge = world.create_joint(pp.Revolute(drive=pp.Drive(), limits=(-9, 9)), arm)
    axle = world.create_joint(pp.Wheel(motor=pp.Motor(0, 5)), wheel)
    for i in range(60):
        hinge.configure(drive=pp.Drive(effort=2), limits=(-9, 9 + i))
        axle.configure(motor=pp.Motor(i / 60, 5), steering=i / 100)
        wheel.position = (2, 0, 0)
        world.step()
    assert hinge.speed == approx(2)
    assert len(compiled) == 1


def test_a_blow_up_is_an_error_and_neither_a_reset_nor_a_log(world3d, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    world3d.create_dynamic_actor(BALL, position=(5, 0, 0))
    world3d.create_dynamic_actor(BALL, name="rocket").add_force((1e12, 0, 0))
    with pytest.raises(pp.SimulationError, match="rocket"):
        world3d.run(steps=3)
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


def test_contacts_that_mujoco_has_no_room_for_are_an_error(world3d):
    for i in range(130):
        world3d.create_dynamic_actor(BOX, position=(i / 1000, 0, 0))
    with pytest.raises(pp.SimulationError, match="MuJoCo"):
        world3d.step()


def test_a_32nd_filter_is_refused_until_one_is_free(world3d):
    balls = [world3d.create_dynamic_actor(BALL, filter=pp.Filter(group=i)) for i in range(31)]
    with pytest.raises(pp.InvalidValueError, match="31 bits"):
        world3d.create_dynamic_actor(BALL, filter=pp.Filter(group=31))
    balls[0].destroy()
    world3d.create_dynamic_actor(BALL, filter=pp.Filter(group=31))
    world3d.step()


def test_hundreds_of_negative_groups_collide_as_their_filters_say():
    from physplug_mujoco.filters import bits_needed, words_of

    layers = [{}, {"category": 2, "mask": 5}, {"category": 4, "mask": 3}]
    groups = [range(-200, 2), range(-210, -190), (-200, -1, 0, 1)]
    filters = [pp.Filter(**a, group=g) for a, its in zip(layers, groups, strict=True) for g in its]
    words = words_of(filters)
    assert max(own for own, _ in words.values()) < 2 ** bits_needed(filters) <= 2**31
    for one, other in product(filters, repeat=2):
        assert bool(words[one][0] & words[other][1]) == one.collides_with(other)


def test_forty_groups_share_a_world(world3d):
    for i in range(40):
        for group, y in ((-1 - i, 0), (-1 - i, 0.1), (-1 - (i + 1) % 40, 0.45)):
            place, layers = (i, y, 0), pp.Filter(group=group)
            world3d.create_dynamic_actor(BALL, position=place, filter=layers)
    world3d.step()
    assert world3d.native.ncon == 40


def test_a_plane_that_moves_is_refused(world3d):
    floor = world3d.create_static_actor(pp.Plane())
    for call in (
        lambda: floor.change_kind("movable"),
        lambda: world3d.create_movable_actor(pp.Plane()),
    ):
        with pytest.raises(pp.UnsupportedFeatureError, match="plane that moves"):
            call()
    assert [actor.kind for actor in world3d.actors] == ["static"]
