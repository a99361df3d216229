"""What happens within one step: blows through rows, paddles, sensors and near misses."""

import math

import pytest
from pytest import approx

import physplug as pp

sizes = pytest.mark.parametrize("size", [0.001, 1, 100])


@sizes
@pytest.mark.parametrize("struck", [1, 2])
@pytest.mark.parametrize("gap", [0, 0.01, 0.3])
def test_a_blow_passes_along_a_row_of_elastic_balls(bench, size, struck, gap):
    speed = 3 * math.sqrt(size)
    world = bench.world(gravity=0, restitution_threshold=speed / 100)
    balls = [
        world.create_dynamic_actor(
            bench.ball(size / 2),
            position=bench.vector(size * (i * (1 + gap) - (i < struck))),
            velocity=bench.vector(speed * (i < struck)),
            restitution=1,
        )
        for i in range(6)
    ]
    world.run(steps=20 + round(60 * 5 * size / speed))
    expected = [0] * (6 - struck) + [speed] * struck
    assert [ball.velocity.x for ball in balls] == approx(expected, abs=0.01 * speed)


def test_the_last_ball_of_a_cradle_rises_as_high_as_the_first_began(bench):
    world, at = bench.world(restitution_threshold=0.05), bench.vector
    for i in range(5):
        place = at(0.04 * i, 0) if i else at(-0.12, 0.04)
        ball = world.create_dynamic_actor(
            bench.ball(0.02), position=place, restitution=1, friction=0
        )
        world.create_joint(pp.Distance(anchors=(at(0.04 * i, 0.2), place)), ball)
    heights = []
    for _ in range(35):
        world.step()
        heights.append(ball.position.y)
    assert max(heights) == approx(0.04, rel=0.02)


@pytest.mark.parametrize("size", [0.02, 1, 50])
@pytest.mark.parametrize("kind", ["movable", "spinning", "started"])
def test_a_paddle_strikes_a_resting_ball_at_any_phase(bench, size, kind):
    for phase in range(6):
        world, spin, turn = bench.world(gravity=0, sleep=True), 35, -0.1 - 0.11 * phase
        blade = bench.box(size, size / 30, size / 3, offset=bench.vector(size / 2))
        options = {"rotation": bench.turn(turn), "friction": 0}
        if kind == "movable":
            world.create_movable_actor(blade, angular_velocity=bench.spin(spin), **options)
        else:
            paddle = world.create_dynamic_actor(blade, mass=10, **options)
            hinge = world.create_joint(pp.Revolute(anchor=bench.vector(0)), paddle)
            hinge.motor = pp.Motor(speed=spin)
            if kind == "spinning":
                paddle.angular_velocity = bench.spin(spin)
                paddle.velocity = bench.vector(-math.sin(turn), math.cos(turn)) * (spin * size / 2)
        place = bench.vector(0.8 * size)
        ball = world.create_dynamic_actor(bench.ball(size / 25), position=place, mass=0.1)
        world.run(steps=3)
        assert ball.velocity.length > 0.95 * spin * 0.8 * size


@sizes
def test_a_fast_ball_does_not_pass_through_a_free_one(bench, size):
    for phase in range(5):
        world, speed = bench.world(gravity=0), 200 * size
        first = world.create_dynamic_actor(
            bench.ball(size / 2),
            position=bench.vector(-(5 + 0.7 * phase) * size),
            velocity=bench.vector(speed),
        )
        second = world.create_dynamic_actor(bench.ball(size / 2), position=bench.vector(0))
        world.run(steps=5)
        assert (first.velocity.x, second.velocity.x) == approx((speed / 2, speed / 2), rel=0.01)
        assert second.position.x - first.position.x > 0.95 * size


@sizes
@pytest.mark.parametrize("moving", ["ball", "sensor", "both"])
def test_each_crossing_of_a_sensor_is_an_enter_and_then_a_leave(bench, size, moving):
    world, at, speed, events = bench.world(gravity=0), bench.vector, 400 * size, []
    world.on(pp.SensorEnter, lambda event: events.append(("enter", event.second)))
    world.on(pp.SensorLeave, lambda event: events.append(("leave", event.second)))
    world.create_movable_actor(
        bench.box(size / 2, 40 * size, 4 * size),
        velocity=at(-speed * (moving != "ball")),
        sensor=True,
    )
    balls = [
        world.create_dynamic_actor(
            bench.ball(size / 2),
            position=at(-20 - 0.9 * i, y) * size,
            velocity=at(speed * (moving != "sensor")),
        )
        for i, y in enumerate([*range(-14, 15, 4), 20.6])
    ]
    world.run(steps=8)
    seen = [[word for word, actor in events if actor is ball] for ball in balls]
    assert seen == [["enter", "leave"]] * 8 + [[]]


@pytest.mark.parametrize("speed", [2, 10, 40])
@pytest.mark.parametrize("radius", [0.002, 0.25, 20])
def test_a_ball_that_clears_a_corner_is_not_deflected(bench, radius, speed):
    world, at = bench.world(gravity=0), bench.vector
    for i in range(12):
        x = 10 * radius * i
        world.create_static_actor(
            bench.box(2 * radius, 2 * radius), position=at(x - radius, -radius)
        )
        place = at(x + radius + min(0.04 * radius, 0.01), 2 * radius + speed / 60 * (1 + i / 12))
        world.create_dynamic_actor(bench.ball(radius), position=place, velocity=at(0, -speed))
    world.run(steps=3 + round(60 * 5 * radius / speed))
    assert all(abs(ball.velocity.x) < 0.002 * speed for ball in world.actors[1::2])
