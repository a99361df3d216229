"""Contact impulses and joint reactions sum to the change of momentum, with or without handlers."""

import random

import pytest

import physplug as pp

GEOMETRIES = [pp.Circle(0.25), pp.Box((0.5, 0.5)), pp.Box((0.8, 0.3)), pp.Capsule(0.15, 0.7)]


@pytest.fixture(params=["pymunk", "box2d", "box2d3", "ode", "physx"])
def backend(request):
    try:
        return pp.system(request.param).name
    except pp.BackendUnavailableError as error:
        pytest.skip(str(error))


def worst_share(world, actors, steps, joints=(), lengths=(1,)):
    """The most momentum that the readings miss in a step, over the most that an actor takes."""
    missed, taken = dict.fromkeys(actors, 0.0), dict.fromkeys(actors, 1e-3)
    for step in range(steps):
        dt = world.time_step * lengths[step % len(lengths)]
        before = {actor: actor.velocity for actor in actors}
        world.step(dt)
        for actor in actors:
            change = (actor.velocity - before[actor] - world.gravity * dt) * actor.mass
            pushes = [contact.normal * -contact.impulse for contact in actor.contacts]
            for joint in joints:
                side = (joint.second is actor) - (joint.first is actor)
                pushes.append(joint.reaction_force * (side * dt))
            missed[actor] = max(missed[actor], abs(sum(pushes, -change)))
            taken[actor] = max(taken[actor], abs(change), *map(abs, pushes))
    return max(missed[actor] / taken[actor] for actor in actors)


def room(system, **settings):
    """Without friction, of which a contact's `impulse` does not tell."""
    world = system.create_world(**settings)
    for x, y, size in (0, -2.5, (6, 1)), (0, 2.5, (6, 1)), (-2.5, 0, (1, 6)), (2.5, 0, (1, 6)):
        world.create_static_actor(pp.Box(size), position=(x, y), friction=0)
    return world


def thrown(world, dice, position, speed):
    return world.create_dynamic_actor(
        dice.choice(GEOMETRIES),
        position=position,
        rotation=dice.choice([0, dice.uniform(0, 3)]),
        velocity=(dice.uniform(-speed, speed), dice.uniform(-speed, speed)),
        mass=dice.uniform(0.5, 4),
        friction=0,
        restitution=dice.choice([0, 0, 0.5, 0.9]),
    )


@pytest.mark.parametrize("watched", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_random_blows(system, seed, watched):
    dice = random.Random(seed)
    settings = {"gravity": (0, -10 * (seed % 2)), "substeps": 3 if seed % 4 == 3 else None}
    world = room(system, record_events=watched, **settings)
    actors = [thrown(world, dice, (x, y), 6) for x in (-1, 0, 1) for y in (-1, 1)]
    assert worst_share(world, actors, 45) < 0.05


@pytest.mark.parametrize("lengths", [(1,), (1, 0.3, 2.5, 0.1)], ids=["even", "uneven"])
@pytest.mark.parametrize("seed", range(4))
def test_blows_on_jointed_actors(system, seed, lengths):
    dice = random.Random(seed)
    world = room(system, gravity=(0, -10))
    upper, lower = (thrown(world, dice, (0, y), 0) for y in (0.5, -0.5))
    first = [pp.Revolute(anchor=(0, 1)), pp.Weld(anchor=(0, 1)), pp.Prismatic(axis=(0, 1))]
    second = [pp.Revolute(anchor=(0, 0)), pp.Distance(anchors=((0, 0.5), (0, -0.5)))]
    joints = [
        world.create_joint(first[seed % 3], upper),
        world.create_joint(second[seed % 2], upper, lower),
    ]
    shot = thrown(world, dice, (-1.2, dice.uniform(-0.5, 0.5)), 0)
    shot.velocity = (dice.uniform(3, 9), 0)
    assert worst_share(world, [upper, lower, shot], 30, joints, lengths) < 0.05


def test_a_blow_that_wakes_a_joint_within_a_step(system):
    world = system.create_world(gravity=(0, -10), substeps=4)
    target = world.create_dynamic_actor(pp.Box((1, 1)), mass=1, friction=0)
    weld = world.create_joint(pp.Weld(), target)
    world.run(seconds=1)
    assert target.sleeping
    shot = world.create_dynamic_actor(pp.Circle(0.1), position=(-0.64, 0), velocity=(5, 0), mass=1)
    assert worst_share(world, [target, shot], 3, [weld]) < 0.05


@pytest.mark.parametrize("sleep", [False, True])
def test_a_hanging_load_is_the_same_over_any_step(system, sleep):
    world = system.create_world(gravity=(0, -10), sleep=sleep)
    lamps = [world.create_dynamic_actor(pp.Box((1, 1)), position=(x, 0), mass=2) for x in (0, 3)]
    joints = [
        world.create_joint(pp.Revolute(anchor=(0, 1)), lamps[0]),
        world.create_joint(pp.Distance(anchors=((3, 1), (3, 0)), break_force=30), lamps[1]),
    ]
    world.run(seconds=1.5)
    assert lamps[0].sleeping == sleep
    for dt, substeps in (1 / 200, None), (1 / 30, None), (1e-3, None), (1 / 60, 7):
        world.substeps = substeps
        world.step(dt)
        assert [joint.reaction_force.y for joint in joints] == pytest.approx([20, 20], rel=0.03)
    lamps[0].mass = 3
    world.run(seconds=0.3)
    assert joints[0].reaction_force.y == pytest.approx(30, rel=0.03)


def test_a_load_stands_in_the_step_that_wakes_its_joint(system):
    world = system.create_world(gravity=(0, -10))
    lamp = world.create_dynamic_actor(pp.Box((1, 1)), mass=2)
    weld = world.create_joint(pp.Weld(break_force=40), lamp)
    world.run(seconds=1)
    world.create_dynamic_actor(pp.Circle(0.1), position=(-1, 0), velocity=(4, 0), mass=1e-3)
    for _ in range(30):
        world.step(1 / 200)
        assert weld.reaction_force.y == pytest.approx(20, rel=0.05)


def test_a_ball_that_rolls_round_a_post_within_a_step(system):
    world = system.create_world(gravity=(0, 0), substeps=16)
    world.create_static_actor(pp.Circle(0.2), friction=0)
    ball = world.create_dynamic_actor(pp.Circle(0.1), position=(0.3, 0), velocity=(0, 3), mass=1)
    pull = pp.Distance(anchors=((0, 0), (0.3, 0)), length=0.1, spring=pp.Spring(stiffness=500))
    world.create_joint(pull, ball)
    assert worst_share(world, [ball], 4, world.joints, lengths=(8,)) < 0.05


def test_a_sleeping_contact_bears_the_same_with_more_substeps(system):
    world = room(system, gravity=(0, -10))
    box = world.create_dynamic_actor(pp.Box((1, 1)), position=(0, -1.5), mass=2)
    world.run(seconds=1)
    world.substeps = 7
    world.step()
    assert box.contacts[0].impulse / world.time_step == pytest.approx(20, rel=0.03)


@pytest.mark.parametrize("sleep", [False, True])
def test_a_resting_stack_bears_its_weight(system, sleep):
    world = room(system, gravity=(0, -10), sleep=sleep)
    boxes = [
        world.create_dynamic_actor(pp.Box((1, 0.5)), position=(0, -1.74 + 0.51 * i), mass=mass)
        for i, mass in enumerate([3, 1, 2])
    ]
    world.run(seconds=2)
    assert [box.sleeping for box in boxes] == [sleep] * 3
    loads = [contact.impulse / world.time_step for contact in world.contacts]
    assert loads == pytest.approx([60, 30, 20], rel=0.02)


@pytest.mark.parametrize("fixed", [False, True])
def test_a_blow_without_a_handler_tells_its_speed_of_approach(system, fixed):
    world = system.create_world(gravity=(0, 0))
    (world.create_static_actor if fixed else world.create_dynamic_actor)(pp.Box((1, 1)))
    ball = world.create_dynamic_actor(pp.Circle(0.25), position=(0, 1), velocity=(0, -5))
    while not any(contact.impulse for contact in ball.contacts):
        world.step()
    assert ball.contacts[0].approach_speed == pytest.approx(5, rel=0.01)


@pytest.mark.parametrize("gap", [-2e-3, 0, 5e-4])
def test_a_blow_that_arrives_as_a_step_ends_begins_with_its_impulse(system, gap):
    world = system.create_world(gravity=(0, 0), record_events=True)
    world.create_static_actor(pp.Box((9, 1)), position=(0, -0.5))
    world.create_dynamic_actor(pp.Circle(0.2), position=(0, 0.5 + gap), velocity=(0, -9), mass=2)
    world.run(steps=5)
    [begin] = world.events
    assert (begin.approach_speed, begin.impulse) == pytest.approx((9, 18), rel=0.05)


def test_a_blow_on_a_large_pile(system):
    world = system.create_world(gravity=(0, -10), sleep=False)
    world.create_static_actor(pp.Box((40, 1)), position=(0, -0.5), friction=0)
    places = [(x + y / 2, y + 0.5) for y in range(10) for x in range(10 - y)]
    boxes = world.create_dynamic_actors(pp.Box((1, 1)), positions=places, friction=0)
    world.run(seconds=0.5)
    boxes[-1].velocity = (0, -5)
    assert worst_share(world, list(boxes), 2) < 0.05


def test_a_reaction_stands_when_what_struck_the_blow_is_destroyed(system):
    world = system.create_world(gravity=(0, 0))
    target = world.create_dynamic_actor(pp.Box((1, 1)), mass=1)
    weld = world.create_joint(pp.Weld(), target)
    shot = world.create_dynamic_actor(pp.Circle(0.1), mass=1, position=(-0.599, 0), velocity=(3, 0))
    world.step()
    gain = shot.velocity.x - 3 + target.velocity.x
    shot.destroy()
    assert gain < -2.5
    assert weld.reaction_force.x * world.time_step == pytest.approx(gain, rel=0.01)
    assert not target.contacts
