"""Which joints become multibodies, and the traps of Rapier's binding."""

import math
from itertools import pairwise

import pytest
from pytest import approx

import physplug as pp

BALL = pp.Sphere(radius=0.1)


def chain(world, count, **settings):
    links = [world.create_dynamic_actor(BALL, position=(i + 1, 0, 0)) for i in range(count)]
    for i, ends in enumerate(pairwise([None, *links])):
        world.create_joint(pp.Revolute(anchor=(i, 0, 0), **settings), *ends)
    return links


def links_in(world):
    return len(list(world.native.multibody_joints))


def test_a_tree_is_a_multibody_unless_it_is_long_or_has_a_loop(world3d):
    links = chain(world3d, 3)
    assert links_in(world3d) == 3
    closure = world3d.create_joint(pp.Revolute(), links[-1])
    assert links_in(world3d) == 0
    closure.destroy()
    chain(world3d, 70)
    assert links_in(world3d) == 3


def test_a_link_reads_the_velocity_of_the_steps_end(world3d):
    bead = world3d.create_dynamic_actor(BALL)
    world3d.create_joint(pp.Prismatic(axis=(0, 1, 0)), bead)
    for _ in range(6):
        world3d.step()
        bead.velocity = bead.velocity
    assert bead.velocity.y == approx(-1, rel=1e-5)


def test_a_new_drive_does_not_build_the_world_again(world3d):
    chain(world3d, 2, drive=pp.Drive(stiffness=50, damping=5, max_speed=3))
    native = world3d.native
    for i in range(5):
        for joint in world3d.joints:
            joint.drive = joint.drive.replace(position=i / 10, stiffness=50 + i)
        world3d.step()
    assert world3d.native is native


def test_armature_that_no_multibody_can_have_is_refused_at_the_call(world3d):
    base, _ = chain(world3d, 2, armature=0.1)
    before = world3d.to_scene()
    for call in (
        lambda: base.change_kind("movable"),
        lambda: world3d.create_joint(pp.Revolute(armature=1), base),
    ):
        with pytest.raises(pp.UnsupportedFeatureError, match="armature"):
            call()
    assert world3d.to_scene() == before


def test_a_hinge_on_a_movable_actor_counts_turns_to_its_limit_and_its_target(system):
    world = system.create_world(gravity=(0, 0))
    base = world.create_movable_actor(velocity=(1, 0))
    wheel = world.create_dynamic_actor(pp.Circle(0.1), inertia=1, velocity=(1, 0))
    spring = pp.Spring(frequency=1, damping_ratio=1)
    joint = world.create_joint(pp.Revolute(spring=spring, target=8, limits=(-5, 9)), base, wheel)
    world.run(seconds=2)
    assert joint.angle == approx(8, abs=0.02)
    joint.target = -8
    world.run(seconds=2)
    assert joint.angle == approx(-5, abs=0.02)


def test_frictionless_discs_stay_in_the_plane(world):
    world.create_static_actor(pp.Chain([(-1, 3), (-1, 0), (1, 0), (1, 3)]), friction=0)
    discs = [
        world.create_dynamic_actor(pp.Circle(0.3), position=(math.sin(i) / 2, 0.7 * i + 1))
        for i in range(6)
    ]
    world.run(seconds=2)
    assert max(abs(disc.native.translation.z) for disc in discs) < 1e-5


def test_solver_substeps_divide_a_substep(system):
    world = system.create_world(
        gravity=(0, -10), substeps=1, backend_options={"rapier": {"solver_substeps": 4}}
    )
    ball = world.create_dynamic_actor(pp.Circle(0.1))
    world.run(seconds=1)
    assert ball.position.y == approx(-5 - 10 / 240 / 2, abs=1e-3)
    with pytest.raises(pp.InvalidValueError, match="solver_substeps"):
        system.create_world(backend_options={"rapier": {"solver_substeps": 0}})


def test_a_body_turns_by_the_chord_in_each_part_of_a_step(world):
    wheel = world.create_dynamic_actor(pp.Circle(0.1), angular_velocity=90)
    world.step(1 / 60)
    assert wheel.rotation == approx(8 * 2 * math.atan(90 / 480 / 2), rel=1e-5)


def test_a_driven_wheel_grips_a_slope_as_its_friction_says(world):
    """A cart that pulls with 90% of what its wheels can take, up a slope of 1 in 10."""
    along, up = pp.Vec2(1, 0).rotated(0.1), pp.Vec2(0, 1).rotated(0.1)
    world.create_static_actor(pp.Polygon([along * -3, along * 9, (9, -2), (-3, -2)]), friction=0.5)
    cart = world.create_dynamic_actor(position=up * 0.3, mass=0.1, inertia=0.1)
    pull = pp.Drive(effort=-0.9 * 0.5 * 10 * 0.3)
    wheels = []
    for place in (up * 0.3, up * 0.3 + along * 3):
        wheels.append(world.create_dynamic_actor(pp.Circle(0.3), position=place, mass=1))
        world.create_joint(pp.Revolute(anchor=place, drive=pull), cart, wheels[-1])
    world.run(seconds=1)
    for wheel in wheels:
        assert -wheel.angular_velocity * 0.3 == approx(wheel.velocity.length, rel=0.01)
