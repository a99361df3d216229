"""Robots: trees of hinges and sliders with a drive, which are solved in their own coordinates.

A `Drive` with no gains does nothing but choose that solver. So the direct solver, which shares
none of its equations, is a second opinion on the same scene.
"""

import numpy as np
import pytest

import physplug as pp


def random_tree(builtin, seed, base, drive, **options):
    """Six links of unlike masses, on hinges and sliders with any axes, some of them reversed."""
    random = np.random.default_rng(seed)
    world = builtin.create_world(gravity=(0, 0, -10), sleep=False, **options)

    def link(position):
        shape = pp.Box(
            tuple(random.uniform(0.1, 0.4, 3)), offset=tuple(random.uniform(-0.1, 0.1, 3))
        )
        turn, mass = tuple(random.normal(size=4)), random.uniform(0.5, 5)
        return world.create_dynamic_actor(
            shape, position=position, rotation=turn, mass=mass, filter=pp.Filter(mask=0)
        )

    links = [link((0, 0, 0))]
    for index in range(5):
        parent = links[random.integers(len(links))]
        links.append(link(parent.position + pp.Vec3(*random.uniform(-0.4, 0.4, 3))))
        kind = (
            pp.Weld()
            if index == 3
            else (pp.Prismatic if index == 1 else pp.Revolute)(
                axis=tuple(random.normal(size=3)), drive=drive
            )
        )
        world.create_joint(kind, *[parent, links[-1]][:: 1 if index % 2 else -1])
    if base != "dynamic":
        links[0] = links[0].change_kind(base)
    moving = (
        {}
        if base == "static"
        else {"root_velocity": (1, 0, 2), "root_angular_velocity": (1, -2, 0.5)}
    )
    pp.Robot(world).set_state(speeds=random.uniform(-2, 2, 4), **moving)
    return world


@pytest.mark.parametrize("base", ["dynamic", "static", "movable"])
@pytest.mark.parametrize("seed", range(3))
def test_it_moves_and_loads_its_joints_as_the_direct_solver_does(builtin, seed, base):
    ours, direct = (
        random_tree(builtin, seed, base, drive, time_step=1 / 240, substeps=steps)
        for drive, steps in ((pp.Drive(), None), (None, 8))
    )
    for world in (ours, direct):
        world.run(seconds=0.2)
        world.actors[-1].add_impulse((1, 2, 0))
        world.actors[2].add_force((0, 30, 0), point=(0, 0, 1))
        world.run(seconds=0.2)
    assert ours.state().positions == pytest.approx(direct.state().positions, abs=2e-3)
    for joint, other in zip(ours.joints, direct.joints, strict=True):
        assert joint.error < 1e-6
        allowed = 0.5 + 0.02 * other.reaction_force.length
        assert joint.reaction_force == pytest.approx(other.reaction_force, abs=allowed)
        assert joint.reaction_torque == pytest.approx(other.reaction_torque, abs=allowed / 2)


def energy(world):
    total = 0
    for actor in world.actors:
        spin = np.array(actor.angular_velocity.rotated(actor.rotation.inverse()))
        height = actor.to_world(actor.center_of_mass).z
        total += actor.mass * (10 * height + actor.velocity.length**2 / 2)
        total += spin @ np.reshape(actor.inertia, (3, 3)) @ spin / 2
    return total


def chain(builtin, links, load=1, **settings):
    world, above = builtin.create_world(gravity=(0, 0, -10), sleep=False), None
    for index in range(links):
        rod = pp.Box((0.2, 0.02, 0.02), offset=(0.1, 0, 0))
        mass = load if index == links - 1 else 1
        link = world.create_dynamic_actor(
            rod, position=(0.2 * index, 0, 0), mass=mass, filter=pp.Filter(mask=0)
        )
        world.create_joint(pp.Revolute(axis=(0, 1, 0), **settings), above, link)
        above = link
    return world


@pytest.mark.parametrize(("links", "load"), [(2, 1), (5, 1), (15, 1), (10, 100), (10, 1000)])
def test_a_whipping_chain_gains_no_energy(builtin, links, load):
    world = chain(builtin, links, load, drive=pp.Drive())
    fall = 10 * 0.2 * (links**2 / 2 + (load - 1) * links)
    for _ in range(40):
        world.run(seconds=0.1)
        assert energy(world) < 0.03 * fall
    assert load > 1 or energy(world) > -0.1 * fall


def test_joints_beyond_every_solvers_usual_limits_keep_their_friction(builtin):
    world = chain(builtin, 600, friction=1e6)
    world.run(steps=10)
    assert max(abs(joint.angle) for joint in world.joints) < 1e-3


@pytest.mark.parametrize("other", [None, pp.Mouse(max_force=0)], ids=["articulated", "direct"])
def test_armature_takes_its_share_of_an_impulse(builtin, other):
    world = builtin.create_world(gravity=(0, 0, 0))
    wheel = world.create_dynamic_actor(pp.Sphere(0.5), inertia=1)
    joint = world.create_joint(pp.Revolute(armature=3), wheel)
    if other:
        world.create_joint(other, wheel)
    wheel.add_angular_impulse((0, 0, 8))
    world.step()
    assert joint.speed == pytest.approx(2, rel=1e-4)


@pytest.mark.parametrize("other", [None, pp.Mouse(max_force=0)], ids=["articulated", "direct"])
def test_links_that_weigh_next_to_nothing_carry_a_body(builtin, other):
    """A box on two sliders and a hinge, as MJCF has a planar robot, slides to rest."""
    world = builtin.create_world(gravity=(0, 0, -10))
    world.create_static_actor(pp.Box((20, 20, 1)), position=(0, 0, -0.6))
    ghosts = [world.create_dynamic_actor(mass=1e-8, inertia=1e-10) for _ in range(2)]
    box = world.create_dynamic_actor(pp.Box((0.6, 0.2, 0.2)), mass=10)
    world.create_joint(pp.Prismatic(axis=(1, 0, 0)), None, ghosts[0])
    world.create_joint(pp.Prismatic(axis=(0, 0, 1)), *ghosts)
    world.create_joint(pp.Revolute(axis=(0, 1, 0), drive=pp.Drive()), ghosts[1], box)
    if other:
        world.create_joint(other, box)
    pp.Robot(world, world.joints[:1]).speeds = [3]
    world.run(seconds=1)
    assert box.position == pytest.approx((3**2 / (2 * 0.5 * 10), 0, 0), abs=5e-3)


def test_wheels_roll_without_loss_and_bounce_off_nothing(builtin):
    world = builtin.create_world(gravity=(0, -10, 0))
    world.create_static_actor(pp.Box((200, 1, 20)), position=(0, -0.6, 0))
    body = world.create_dynamic_actor(pp.Box((1, 0.05, 0.3)), mass=10)
    for x, z in ((0.4, 0.3), (0.4, -0.3), (-0.4, 0.3), (-0.4, -0.3)):
        wheel = world.create_dynamic_actor(pp.Sphere(0.1), position=(x, 0, z), mass=1)
        world.create_joint(pp.Revolute(drive=pp.Drive()), body, wheel)
    pp.Robot(world).set_state(speeds=-50, root_velocity=(5, 0, 0))
    world.run(seconds=3)
    assert body.position == pytest.approx((15, 0, 0), abs=0.01)


def test_a_slow_drive_is_not_left_short_by_sleep(builtin):
    world = builtin.create_world(gravity=(0, 0, 0))
    drive = pp.Drive(position=0.05, stiffness=10, damping=20)
    joint = world.create_joint(pp.Revolute(drive=drive), world.create_dynamic_actor(pp.Sphere(0.2)))
    world.run(seconds=20)
    assert joint.angle == pytest.approx(0.05, abs=3e-4)


def test_a_snapshot_goes_on_bit_for_bit(builtin, state_hash):
    world = random_tree(builtin, 0, "dynamic", pp.Drive(stiffness=30, effort_limits=(-2, 2)))
    world.run(steps=10)
    world.actors[1].add_impulse((1, 0, 0))
    snapshot, hashes = world.snapshot(), set()
    for _ in range(2):
        world.run(steps=30)
        hashes.add(state_hash(world))
        world.restore(snapshot)
    assert len(hashes) == 1


@pytest.mark.parametrize("drive", [pp.Drive(), None], ids=["articulated", "direct"])
@pytest.mark.parametrize("seed", range(4))
def test_contact_forces_sum_to_the_change_of_momentum_in_glancing_blows(builtin, seed, drive):
    random = np.random.default_rng(seed)
    world = builtin.create_world(gravity=(0, 0, -10), sleep=False)
    world.create_static_actor(
        pp.Box((40, 40, 1)), position=(0, 0, -0.5), restitution=0.5 * (seed % 2)
    )
    world.create_static_actor(pp.Sphere(0.4), position=(1, 0, 0))
    links = [
        world.create_dynamic_actor(pp.Sphere(0.1), position=(0, y, 0.4), mass=1)
        for y in (-0.15, 0.15)
    ]
    world.create_joint(pp.Revolute(anchor=(0, 0, 0.4), drive=drive), *links)
    robot = pp.Robot(world)
    robot.set_state(root_velocity=(5, *random.uniform(-0.5, 0.5, 2)))
    changes, misses = [], []
    for _ in range(60):
        before = links[0].velocity + links[1].velocity + world.gravity * (2 * world.time_step)
        world.step()
        changes.append(links[0].velocity + links[1].velocity - before)
        forces = robot.contact_force(links[0]) + robot.contact_force(links[1])
        misses.append((forces * world.time_step - changes[-1]).length)
    assert max(misses) < 0.05 * max(change.length for change in changes) > 0.1


def four_bar(builtin, drive, grounded, **options):
    """A parallelogram of 1 kg bars, 0.5 m long, that a ball joint closes. It leans by 1 rad."""
    world = builtin.create_world(gravity=(0, 0, -10), sleep=False, time_step=0.002, **options)
    down, across = pp.Vec3(np.sin(1), 0, -np.cos(1)) * 0.5, pp.Vec3(0.5, 0, 0)
    leaning = {"rotation": pp.Quaternion.from_axis_angle((0, 1, 0), -1)}

    def bar(size, position, **options):
        return world.create_dynamic_actor(
            pp.Box(size), position=position, mass=1, filter=pp.Filter(mask=0), **options
        )

    def hinge(a, b, anchor, drive=None):
        return world.create_joint(pp.Revolute(anchor=anchor, axis=(0, 1, 0), drive=drive), a, b)

    top = bar((0.5, 0.02, 0.02), across / 2, velocity=(0, 0, 0))
    top = top.change_kind("static") if grounded else top
    left, right = (bar((0.02, 0.02, 0.5), down / 2 + across * i, **leaning) for i in (0, 1))
    bottom = bar((0.5, 0.02, 0.02), down + across / 2)
    hinge(top, left, (0, 0, 0), drive), hinge(left, bottom, down), hinge(top, right, across)
    world.create_joint(pp.Spherical(anchor=down + across), bottom, right)
    return world


def test_a_closed_loop_swings_with_its_energy_and_stays_closed(builtin):
    world = four_bar(builtin, pp.Drive(), grounded=True)
    inertia, moment = 2 * (0.25 / 3 + 0.02**2 / 12) + 0.25, 10 * (2 * 0.25 + 0.5)
    swing, closure, leans = world.joints[0], world.joints[-1], []
    for _ in range(1500):
        world.step()
        leans.append(1 - swing.angle)
        energy = inertia * swing.speed**2 / 2 - moment * np.cos(leans[-1])
        assert energy == pytest.approx(-moment * np.cos(1), abs=0.005 * moment)
        assert closure.error < 1e-4
    assert min(leans) == pytest.approx(-1, abs=0.01)


@pytest.mark.parametrize("grounded", [True, False])
def test_a_closed_loop_moves_and_loads_as_on_the_direct_solver(builtin, grounded):
    worlds = [four_bar(builtin, drive, grounded) for drive in (pp.Drive(), None)]
    for world in worlds:
        world.actors[-1].add_impulse((-1, 0, 0))
        world.run(steps=100)
    ours, direct = (world.state().positions for world in worlds)
    assert ours == pytest.approx(direct, abs=0.001)
    ours, direct = ([tuple(joint.reaction_force) for joint in world.joints] for world in worlds)
    assert np.array(ours) == pytest.approx(np.array(direct), abs=0.2)


CHANGES = {
    "push": lambda world: world.actors[2].add_impulse((1, 2, 0)),
    "reverse": lambda world: world.set_state(velocities=-world.state().velocities),
    "move": lambda world: setattr(
        world.actors[0], "position", world.actors[0].position + pp.Vec3(0, 0, 0.1)
    ),
    "weigh": lambda world: setattr(world.actors[3], "mass", 20),
    "unbalance": lambda world: world.actors[2].create_shape(
        pp.Sphere(0.1, offset=(0.3, 0, 0)), filter=pp.Filter(mask=0)
    ),
    "cut": lambda world: world.joints[2].destroy(),
}


@pytest.mark.parametrize("base", ["dynamic", "movable"])
@pytest.mark.parametrize("change", CHANGES)
def test_what_it_keeps_between_steps_follows_a_change(builtin, change, base):
    worlds = [random_tree(builtin, 1, base, drive, time_step=0.002) for drive in (pp.Drive(), None)]
    for world in worlds:
        world.run(steps=20)
        CHANGES[change](world)
        world.run(steps=60)
    ours, direct = (world.state().positions for world in worlds)
    assert ours == pytest.approx(direct, abs=0.002)


def test_no_result_depends_on_the_robot_that_was_stepped_before(builtin, state_hash):
    def create(seed):
        return random_tree(builtin, seed, "dynamic", pp.Drive(stiffness=30))

    alone, taking_turns, other = create(0), create(0), create(1)
    alone.run(steps=30)
    for _ in range(30):
        other.step()
        taking_turns.step()
    assert state_hash(alone) == state_hash(taking_turns)
