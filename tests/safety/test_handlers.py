"""Handlers that destroy, raise or meddle."""

import contextlib

import pytest

import physplug as pp

pytestmark = pytest.mark.requires("contact_events")

BALL = pp.Circle(radius=0.5)


def ball_over_floor(world, x=0):
    floor = world.create_static_actor(pp.Box(size=(40, 1)), position=(0, -0.5))
    return floor, world.create_dynamic_actor(BALL, position=(x, 0.6))


def pair(event):
    return frozenset((event.first_shape, event.second_shape))


def test_handler_destroys_actors_while_hundreds_touch(world):
    ball_over_floor(world, x=-5)
    for i in range(300):
        world.create_dynamic_actor(BALL, position=(0.98 * (i % 15), 0.49 + 0.98 * (i // 15)))
    begun, ended = [], []

    def annihilate(event):
        begun.append(pair(event))
        for actor in (event.first, event.second):
            if actor.alive and actor.kind == "dynamic":
                actor.destroy()

    world.on(pp.ContactBegin, annihilate)
    world.on(pp.ContactEnd, lambda event: ended.append(pair(event)))
    world.run(seconds=2.5)
    assert [actor.kind for actor in world.actors] == ["static"]
    assert len(begun) >= 150
    assert len(ended) == len(begun)
    assert set(ended) == set(begun)


def test_handler_replaces_an_actor_and_the_newcomer_gets_its_own_events(world):
    floor, ball = ball_over_floor(world)
    landed = []

    def respawn(event):
        landed.append(event.second)
        if len(landed) < 5:
            event.second.destroy()
            world.create_dynamic_actor(BALL, position=(0, 0.5))

    floor.on(pp.ContactBegin, respawn)
    world.run(seconds=2)
    assert landed[0] is ball
    assert len(set(landed)) == 5


@pytest.mark.parametrize("event", [pp.ContactBegin, pp.PreContact])
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_exception_reaches_the_caller_and_the_world_goes_on(world, event, error):
    if event is pp.PreContact and not world.supports("pre_contact"):
        pytest.skip(f"{world.backend} lacks pre_contact")
    _, ball = ball_over_floor(world)

    def fail(_):
        raise error

    subscription = world.on(event, fail)
    with pytest.raises(error):
        world.run(seconds=1)
    subscription.cancel()
    other = world.create_dynamic_actor(BALL, position=(3, 1))
    world.run(seconds=1)
    assert [ball.position.y, other.position.y] == pytest.approx([0.5, 0.5], abs=0.02)


def test_exception_in_one_handler_loses_no_other_event(world):
    ball_over_floor(world)
    for x in (2, 4):
        world.create_dynamic_actor(BALL, position=(x, 0.6))
    seen = []

    def fail_once(event):
        seen.append(pair(event))
        if len(seen) == 1:
            raise ZeroDivisionError

    world.on(pp.ContactBegin, fail_once)
    with pytest.raises(ZeroDivisionError):
        world.run(seconds=1)
    world.run(seconds=0.2)
    assert len(seen) == len(set(seen)) == 3


def test_two_worlds_keep_their_handlers_apart(system):
    worlds, seen = [system.create_world(), system.create_world()], ([], [])
    for world, events in zip(worlds, seen, strict=True):
        ball_over_floor(world)
        world.on(pp.ContactBegin, events.append)
    if system.supports("pre_contact"):
        worlds[0].on(pp.PreContact, lambda contact: setattr(contact, "friction", 0))
    for _ in range(30):
        for world in worlds:
            world.step()
    assert [[event.first.world for event in events] for events in seen] == [[w] for w in worlds]


def test_handler_may_step_another_world_but_not_its_own(system):
    world, other = system.create_world(), system.create_world()
    ball_over_floor(world)
    _, ball = ball_over_floor(other)

    def meddle(_):
        other.run(seconds=1)
        with pytest.raises(pp.StateError):
            world.step()

    world.on(pp.ContactBegin, meddle)
    world.run(steps=30)
    assert (world.steps, other.steps) == (30, 60)
    assert ball.position.y == pytest.approx(0.5, abs=0.02)


@pytest.mark.requires("pre_contact")
def test_pre_contact_hook_may_read_but_change_nothing(world):
    floor, ball = ball_over_floor(world)
    hinge = world.create_joint(pp.Revolute(), world.create_dynamic_actor(BALL, position=(5, 5)))
    saved, heights = world.snapshot(), []
    changes = [
        ball.destroy,
        hinge.destroy,
        ball.shapes[0].destroy,
        world.step,
        lambda: world.create_dynamic_actor(BALL),
        lambda: world.create_joint(pp.Weld(), ball),
        lambda: world.restore(saved),
        lambda: world.switch_backend("ode" if world.backend == "builtin" else "builtin"),
        lambda: world.set_state([ball], positions=[(9, 9)]),
        lambda: ball.create_shape(BALL),
        lambda: ball.change_kind("static"),
        lambda: ball.add_impulse((9, 9)),
        lambda: setattr(ball, "position", (9, 9)),
        lambda: setattr(ball, "enabled", False),
        lambda: setattr(ball, "mass", 9),
        lambda: setattr(ball.shapes[0], "sensor", True),
        lambda: setattr(ball.shapes[0].material, "density", 9),
        lambda: setattr(hinge, "motor_speed", 9),
        lambda: setattr(world, "gravity", (9, 9)),
    ]

    def meddle(_):
        heights.append(ball.position.y)
        for read in (world.state, lambda: world.ray_cast((0, 5), (0, -5)), lambda: hinge.angle):
            with contextlib.suppress(pp.StateError):
                read()
        for index, change in enumerate(changes):
            with contextlib.suppress(pp.StateError):
                change()
                pytest.fail(f"change {index} was let through")

    floor.on(pp.PreContact, meddle)
    world.run(seconds=0.4)
    assert heights[-1] == pytest.approx(0.5, abs=0.02)
    assert ball.position == pytest.approx((0, 0.5), abs=0.02)


@pytest.mark.requires("pre_contact")
@pytest.mark.parametrize("field", ["friction", "restitution", "surface_speed"])
@pytest.mark.parametrize("value", [float("nan"), float("inf"), "much"])
def test_pre_contact_hook_cannot_give_the_engine_a_bad_number(world, field, value):
    floor, ball = ball_over_floor(world)
    hook = floor.on(pp.PreContact, lambda contact: setattr(contact, field, value))
    with pytest.raises(pp.InvalidValueError, match=field):
        world.run(seconds=1)
    hook.cancel()
    world.run(seconds=1)
    assert ball.position == pytest.approx((0, 0.5), abs=0.02)
