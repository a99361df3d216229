"""Who hears of a contact, in what order, and what an actor touches."""

import pytest
from pytest import approx

import physplug as pp

pytestmark = pytest.mark.requires("contact_events")

BALL = pp.Circle(radius=0.5)
BOX = pp.Box(size=(1, 1))


@pytest.fixture
def floor(world):
    return world.create_static_actor(pp.Box(size=(40, 1)), position=(0, -0.5), tags="ground")


def listen(world, *selectors, to=(pp.ContactBegin, pp.ContactEnd)):
    events = []
    for kind in to:
        world.on(kind, events.append, *selectors)
    return events


def kinds(events):
    return [type(event) for event in events]


def test_handler_gets_the_two_in_its_own_order(world, floor):
    ball = world.create_dynamic_actor(BALL, position=(0, 0.6), tags="toy")
    up = [listen(world, *s) for s in ((floor,), ("ground", "toy"), (floor.shapes[0], ball))]
    down = [listen(world, *s) for s in ((ball,), ("toy", "ground"), (None, floor))]
    unrelated = listen(world, "toy", "toy")
    world.run(seconds=0.5)
    for logs, first, second, y in ((up, floor, ball, 1), (down, ball, floor, -1)):
        for [event] in logs:
            assert (event.first, event.second) == (first, second)
            assert (event.first_shape.actor, event.second_shape.actor) == (first, second)
            assert event.normal == approx((0, y), abs=1e-4)
    assert not unrelated


def test_shapes_handler_hears_only_of_that_shape(world, floor):
    actor = world.create_dynamic_actor(BOX, position=(0, 0.6))
    hat = actor.create_shape(pp.Circle(radius=0.2, offset=(0, 0.6)))
    of_hat, of_box = listen(world, hat), listen(world, actor.shapes[0])
    world.run(seconds=0.5)
    assert (kinds(of_hat), kinds(of_box)) == ([], [pp.ContactBegin])


def test_tag_given_later_is_heard(world, floor):
    events = listen(world, "toy")
    ball = world.create_dynamic_actor(BALL, position=(0, 1))
    world.step()
    ball.tags = "toy"
    world.run(seconds=0.5)
    assert [event.first for event in events] == [ball]


@pytest.mark.requires("chains")
def test_shape_of_many_pieces_is_one_contact(world):
    world.create_static_actor(pp.Chain([(x, 0) for x in range(-2, 12)]), friction=0)
    arch = [(0, 0), (0.5, 0), (0.5, 0.5), (1.5, 0.5), (1.5, 0), (2, 0), (2, 1), (0, 1)]
    events = listen(world)
    world.create_dynamic_actor(pp.Polygon(arch), velocity=(3, 0), friction=0)
    world.run(seconds=2)
    assert kinds(events) == [pp.ContactBegin]


def test_bounces_alternate_and_each_is_slower_by_the_restitution(world):
    world.create_static_actor(pp.Box(size=(4, 1)), position=(0, -0.5), restitution=0.7)
    world.create_dynamic_actor(BALL, position=(0, 3.7), restitution=0.7)
    events = listen(world)
    world.run(seconds=3)
    assert kinds(events) == [pp.ContactBegin, pp.ContactEnd] * 3
    a_step_each = 3 * 10 * world.time_step
    assert [e.approach_speed for e in events[::2]] == approx([8, 5.6, 3.92], abs=a_step_each)


@pytest.mark.requires("continuous_collision")
def test_fast_bounce_within_one_step_is_heard(system):
    world = system.create_world(gravity=(0, 0))
    world.create_static_actor(pp.Box(size=(0.05, 5)), restitution=1)
    world.create_dynamic_actor(pp.Circle(0.05), position=(-2, 0), velocity=(45, 0), restitution=1)
    events = listen(world)
    world.run(seconds=0.3)
    assert kinds(events) == [pp.ContactBegin, pp.ContactEnd]
    assert events[0].approach_speed == approx(45, rel=0.02)


def test_events_come_after_the_step_and_match_the_list(world, floor):
    world.record_events = True
    for x in range(3):
        world.create_dynamic_actor(BALL, position=(2 * x, 0.6 + x / 2))
    heard, listed = [], []
    world.on(
        pp.ContactBegin, lambda event: heard.append((world.steps, {event.first, event.second}))
    )
    for step in range(1, 60):
        world.step()
        listed += [(step, {event.first, event.second}) for event in world.events]
    assert heard == listed
    assert [pair - {floor} for _, pair in heard] == [{ball} for ball in world.actors[1:]]


def test_run_gives_the_events_of_repeated_steps(system):
    logs = []
    for advance in (lambda w: w.run(steps=120), lambda w: [w.step() for _ in range(120)]):
        world = system.create_world()
        world.create_static_actor(pp.Box(size=(40, 1)), name="floor")
        for i in range(12):
            world.create_dynamic_actor(BALL, position=(i % 3 * 0.6, 1.5 + i), name=str(i))
        events = listen(world)
        advance(world)
        logs.append([(type(e), e.first.name, e.second.name, e.impulse) for e in events])
    assert len(logs[0]) > 12
    assert logs[0] == logs[1]


def test_listening_does_not_change_the_motion(system):
    ends = []
    for listening in (False, True):
        world = system.create_world()
        world.create_static_actor(pp.Box(size=(40, 1)))
        for i in range(12):
            world.create_dynamic_actor(BOX, position=(i % 3 * 0.6, 1.5 + 1.1 * i), restitution=0.3)
        if listening:
            listen(world)
            world.after_step(lambda world: world.contacts)
        world.run(seconds=2)
        ends.append(world.state().positions.tolist())
    assert ends[0] == ends[1]


def test_end_names_an_actor_that_was_destroyed(world, floor):
    ball = world.create_dynamic_actor(BALL, position=(0, 0.5), name="ball", user_data=7)
    events = listen(world, floor)
    world.run(seconds=0.2)
    ball.destroy()
    world.step()
    assert kinds(events) == [pp.ContactBegin, pp.ContactEnd]
    assert (events[1].second, ball.name, ball.user_data) == (ball, "ball", 7)


def test_cancelled_handler_hears_no_more(world, floor):
    events = []
    for x in (0, 2):
        world.create_dynamic_actor(BALL, position=(x, 0.6))
    once = floor.on(pp.ContactBegin, lambda event: (events.append(event), once.cancel()))
    world.run(seconds=0.5)
    assert len(events) == 1


def test_touching_needs_no_handler_and_lasts_through_sleep(world, floor):
    low, top = (world.create_dynamic_actor(BOX, position=(0, y)) for y in (0.5, 1.5))
    beside = world.create_dynamic_actor(BOX, position=(1.06, 0.5))
    for seconds in (0.3, 2):
        world.run(seconds=seconds)
        assert set(low.touching) == {floor, top}
        assert set(floor.touching) == {low, beside}
        assert len(world.contacts) == 3
    top.destroy()
    assert list(low.touching) == [floor]


@pytest.mark.requires("sensors")
def test_sensor_holds_a_sleeper_and_gives_no_contact(world, floor):
    area = world.create_static_actor(pp.Box(size=(4, 4)), sensor=True)
    ball = world.create_dynamic_actor(BALL, position=(0, 3))
    events = listen(world, area, to=[pp.Event])
    world.run(seconds=3)
    assert kinds(events) == [pp.SensorEnter]
    assert set(ball.touching) == {floor, area}
    assert [contact.second for contact in ball.contacts] == [floor]
    area.destroy()
    world.step()
    assert kinds(events) == [pp.SensorEnter, pp.SensorLeave]


@pytest.mark.requires("sensors", "filters")
def test_foot_sensor_senses_static_ground_within_its_mask(world, floor):
    walker = world.create_dynamic_actor(BOX, position=(0, 0.5))
    feet = [
        walker.create_shape(pp.Circle(0.2, offset=(0, -0.5)), sensor=True, filter=pp.Filter(mask=m))
        for m in (1, 2)
    ]
    events = listen(world, to=[pp.SensorEnter])
    world.run(seconds=0.3)
    assert [(event.first_shape, event.second) for event in events] == [(feet[0], floor)]


@pytest.mark.requires("pre_contact")
def test_vetoed_pair_does_not_touch_and_others_do(world, floor):
    ghost, ball = (world.create_dynamic_actor(BALL, position=(x, 0.6)) for x in (0, 2))
    normals = []

    def veto(contact):
        normals.append(contact.normal)
        contact.enabled = False

    world.on(pp.PreContact, veto, ghost, floor)
    events = listen(world, floor)
    world.run(seconds=1)
    assert normals[0] == approx((0, -1), abs=1e-4)
    assert [event.second for event in events] == [ball]
    assert ghost.velocity.y == approx(-10, rel=1e-3)


@pytest.mark.requires("pre_contact", "continuous_collision")
def test_veto_holds_for_a_fast_actor(world, floor):
    shot = world.create_dynamic_actor(pp.Circle(0.05), position=(0, -3), velocity=(0, 45))
    floor.on(pp.PreContact, lambda contact: setattr(contact, "enabled", False))
    world.run(seconds=0.5)
    assert shot.position.y == approx(-3 + 45 / 2 - 10 / 8, abs=0.05)


@pytest.mark.requires("pre_contact", "continuous_collision")
@pytest.mark.parametrize("height", [3, 3.3, 3.6])
def test_hook_sees_a_fast_actor_on_the_side_that_it_came_from(world, height):
    platform = world.create_static_actor(pp.Box(size=(4, 0.2)))
    shot = world.create_dynamic_actor(pp.Circle(0.2), position=(0, height), velocity=(0, -45))
    platform.on(pp.PreContact, lambda contact: setattr(contact, "enabled", shot.position.y > 0.1))
    world.run(seconds=1)
    assert shot.position.y == approx(0.3, abs=0.02)


@pytest.mark.requires("pre_contact", "friction_mixing")
def test_hook_sees_the_pairs_own_values_and_its_change_ends_with_it(world, floor):
    box = world.create_dynamic_actor(BOX, position=(0, 0.5), friction=0.08, restitution=0.3)
    seen = []

    def ice(contact):
        seen.append((contact.friction, contact.restitution))
        contact.friction = 0

    hook = box.on(pp.PreContact, ice)
    world.run(seconds=0.3)
    box.velocity = (5, 0)
    world.run(seconds=0.5)
    assert seen[0] == seen[-1] == approx((0.2, 0.3))
    assert box.velocity.x == approx(5, rel=1e-3)
    hook.cancel()
    world.run(seconds=1)
    assert box.velocity.x == approx(3, rel=0.02)
