import math

import numpy as np
import pytest

import physplug as pp


def test_the_library_example(system):
    world = system.create_world(gravity=(0, -9.81), time_step=1 / 60)
    rubber = world.create_material(density=1.0, friction=0.9, restitution=0.8)
    floor = world.create_static_actor(pp.Box(size=(10, 1)), position=(0, -0.5))
    ball = world.create_dynamic_actor(
        pp.Circle(radius=0.2), position=(0, 3), material=rubber, name="ball"
    )
    lift = world.create_movable_actor(pp.Box(size=(2, 0.2)), position=(3, 1), velocity=(0, 0.5))
    world.create_joint(pp.Revolute(anchor=(1, 3)), ball)
    world.add_affector(pp.DirectionalAcceleration((2, 0)))
    world.add_affector(pp.SphericalAcceleration(origin=(0, 0), acceleration=-5))
    ball.add_force((1, 0))
    world.step()
    world.step(dt=0.01)
    world.step(elapsed=0.021)
    world.run(seconds=2)

    assert world.time == pytest.approx(122 / 60 + 0.01)
    assert (ball.position - (1, 3)).length == pytest.approx(1, abs=0.01)
    assert ball.mass == pytest.approx(math.pi * 0.2**2)
    assert lift.position.y == pytest.approx(1 + 0.5 * world.time, abs=1e-3)
    assert world.state().actors == (floor, ball, lift)
    assert world.state().positions[1] == pytest.approx(ball.position)
    assert world.actor("ball", pp.DynamicActor) is ball
    assert not hasattr(floor, "add_force") and not isinstance(lift, pp.DynamicActor)
    ball.destroy()
    assert not ball.alive and not world.joints
    with pytest.raises(pp.PhysplugError, match="'ball' has been destroyed"):
        _ = ball.position


def test_the_3d_line_of_the_library_example(backend3d):
    world = pp.system(backend3d).create_world(gravity=(0, -9.81, 0))
    ball = world.create_dynamic_actor(pp.Sphere(radius=0.2), position=(0, 3, 0))
    world.run(seconds=1)
    assert ball.velocity == pytest.approx((0, -9.81, 0), abs=1e-3)
    assert ball.mass == pytest.approx(4 / 3 * math.pi * 0.2**3)
    with pytest.raises(pp.InvalidValueError, match="is 2D"):
        world.create_dynamic_actor(pp.Circle(1))


def test_actors_are_found_by_name_tag_and_property():
    world = pp.system().create_world()
    bricks = [world.create_static_actor(name="brick", properties={"hits": n}) for n in (1, 2)]
    door = world.create_static_actor(name="door", tags=["exit"], properties={"key": "red"})
    assert world.actors_named("brick") == bricks
    assert world.find_actors(properties={"hits": 2}) == bricks[1:]
    assert world.find_actors(properties={"hits": None}) == bricks
    assert world.find_actors(tag="exit") == [door]
    with pytest.raises(pp.NotFoundError, match="2 actors are named 'brick'"):
        world.actor("brick")
    with pytest.raises(pp.NotFoundError, match="Did you mean 'door'"):
        world.actor("dor")
    with pytest.raises(pp.InvalidValueError, match="is static"):
        world.actor("door", pp.DynamicActor)


def test_many_actors_are_created_read_and_written_as_arrays(system):
    world = system.create_world(gravity=(0, 0))
    wall = world.create_static_actor(pp.Box((1, 1)), position=(0, -10))
    starts = np.column_stack((np.arange(5) * 3.0, np.zeros(5)))
    pucks = world.create_dynamic_actors(pp.Circle(0.5), positions=starts, velocities=(0, 1), mass=2)
    world.add_forces(np.arange(12).reshape(6, 2) * 120)
    world.step()
    assert world.state(pucks).velocities == pytest.approx(
        np.arange(2, 12).reshape(5, 2) + np.array([0, 1]), rel=1e-5
    )
    world.set_state(
        positions=np.vstack(([9, 9], starts)), velocities=(0, 0), rotations=np.full(6, 4.0)
    )
    assert world.state().positions == pytest.approx(np.vstack(([0, -10], starts)))
    assert pucks[0].rotation == pytest.approx(4 - math.tau, abs=1e-5)
    with pytest.raises(pp.InvalidValueError, match="can be moved"):
        world.set_state([wall], positions=[(1, 1)])
    with pytest.raises(pp.InvalidValueError, match="velocities must be finite"):
        world.set_state(pucks, positions=starts + 1, velocities=np.full((5, 2), np.inf))
    assert world.state(pucks).positions == pytest.approx(starts)
    assert world.create_dynamic_actors(pp.Circle(1), positions=[]) == []


def test_an_actor_that_leaves_the_bounds_is_frozen_and_reported(system):
    world = system.create_world(gravity=(0, -10), bounds=((-5, -5), (5, 5)), record_events=True)
    stone = world.create_dynamic_actor(pp.Circle(0.1))
    world.run(seconds=2)
    assert world.events == (pp.OutOfBounds(stone),)
    assert (stone.enabled, stone.velocity) == (False, (0, 0))
    assert -5 - 10 * 1.1 * world.time_step < stone.position.y < -5


def test_triggers_destroy_push_and_emit(world):
    triggers = [
        pp.Trigger("impulse", other="ball", target="other", impulse=(0, 8)),
        pp.Trigger("emit", event="sprung"),
        pp.Trigger("destroy"),
    ]
    pad = world.create_static_actor(pp.Box((2, 0.2)), sensor=True, triggers=triggers)
    ball = world.create_dynamic_actor(pp.Circle(0.1), position=(0, 0.15), mass=1, tags="ball")
    heard = []
    world.on(pp.Emitted, heard.append, "sprung")
    world.run(steps=6)
    assert heard == [pp.Emitted("sprung", pad, ball)]
    assert not pad.alive
    assert ball.velocity.y == pytest.approx(8 - 10 * world.time, abs=1e-3)


def test_an_unknown_option_suggests_the_near_one():
    world = pp.system().create_world()
    with pytest.raises(pp.InvalidValueError, match="Did you mean 'position'"):
        world.create_dynamic_actor(pp.Circle(1), postion=(0, 1))
    with pytest.raises(pp.InvalidValueError, match="static actor has no option 'velocity'"):
        world.create_static_actor(pp.Circle(1), velocity=(0, 1))
    with pytest.raises(pp.InvalidValueError, match="builtin has no option 'warp'"):
        pp.system("builtin").create_world(backend_options={"builtin": {"warp": 9}})
    assert not world.actors


@pytest.mark.parametrize("dimensions", [2, 3])
def test_mass_of_many_shapes_does_not_depend_on_how_they_came_and_went(dimensions):
    world = pp.system("builtin").create_world(gravity=(0, -10, 0)[:dimensions])
    cubes = [pp.Box((1, 1, 1)[:dimensions], offset=(i, 0, 0)[:dimensions]) for i in range(40)]
    bar = world.create_dynamic_actor()
    for cube in cubes:
        bar.create_shape(cube, density=3)
    bar.create_shape(cubes[0].replace(offset=(1e6, 0.1, 0)[:dimensions]), density=1e9).destroy()
    bar.shapes[7].material.density = 0.1
    bar.shapes[7].material.density = 3
    about_z = bar.inertia if dimensions == 2 else bar.inertia[2][2]
    assert (bar.mass, bar.center_of_mass.x) == pytest.approx((120, 19.5), rel=1e-14)
    assert about_z == pytest.approx(120 * (40**2 + 1) / 12, rel=1e-14)
    twin = world.create_dynamic_actor(*reversed(cubes), density=3)
    assert (twin.center_of_mass, twin.inertia) == (bar.center_of_mass, bar.inertia)


def test_force_on_a_destroyed_actor_does_not_pass_to_the_next_one(world):
    kept, doomed = world.create_dynamic_actors(pp.Circle(1), positions=[(0, 0), (9, 0)], mass=1)
    doomed.add_force((60, 0))
    world.add_forces((60, 0))
    doomed.destroy()
    heir = world.create_dynamic_actor(pp.Circle(1), position=(9, 0), mass=1)
    heir.add_force((-60, 0))
    world.add_forces((-120, 0), actors=[heir])
    world.step()
    assert [kept.velocity.x, heir.velocity.x] == pytest.approx([1, -3], abs=1e-4)
