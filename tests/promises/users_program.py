"""The library as a user with a strict type checker writes it."""

import copy
import pickle
from typing import assert_type

import physplug as pp


def plane(system: pp.PhysicsSystem) -> None:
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

    assert_type(ball.position, pp.Vec2)
    assert_type(ball.rotation + ball.angular_velocity + ball.mass + ball.velocity.x, float)
    assert abs((ball.position - (1, 3)).length - 1) < 0.02
    assert abs(lift.position[1] - (1 + 0.5 * world.time)) < 1e-3
    assert world.state().positions.shape == (3, 2)
    assert list(world.state().actors) == [floor, ball, lift]
    for twin in (copy.deepcopy(world), pickle.loads(pickle.dumps(world))):
        assert (twin.actor("ball").position - ball.position).length < 1e-5
    world.actor("ball", pp.DynamicActor).velocity = (0, 1)
    ball.destroy()
    assert not ball.alive


def level(system: pp.PhysicsSystem) -> None:
    world = system.create_world(pp.load("tower", dimensions=2))
    assert_type(world.actors_named("beam")[0].rotation, float)
    try:
        world.actor("beam")
    except pp.PhysplugError:
        return
    raise AssertionError("A repeated name must be refused.")


def space(system: pp.PhysicsSystem) -> None:
    world = system.create_world(gravity=(0, -10, 0))
    ball = world.create_dynamic_actor(pp.Sphere(radius=0.2), position=(0, 3, 0))
    world.run(steps=60)
    assert_type(ball.rotation, pp.Quaternion)
    assert_type(ball.position.z, float)
    assert abs(ball.velocity.y + 10) < 0.01


def main(backend: str) -> None:
    system = pp.system(backend)
    plane(system)
    level(system)
    if system.supports("filters", dimensions=3):
        space(system)
