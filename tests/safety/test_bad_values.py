"""Values that crash or corrupt an engine when they are passed straight to it."""

import contextlib
import math
import warnings

import numpy as np
import pytest

import physplug as pp

BALL = pp.Circle(radius=0.5)
BOX = pp.Box(size=(1, 1))
NOT_FINITE = (math.nan, math.inf, -math.inf)
NEGATIVE = (*NOT_FINITE, -1)
NOT_POSITIVE = (*NEGATIVE, 0)


def create(shape=BALL, **options):
    return lambda world: world.create_dynamic_actor(shape, **options)


def assign(name, value, to=lambda world: world.actors[0]):
    return lambda world: setattr(to(world), name, value)


def hinge(world):
    return world.joints[0]


def material(world):
    return world.actors[0].shapes[0].material


# For each value x that must be refused, a call on a world that has one hinged ball.
CALLS = {
    "radius": (NOT_POSITIVE, lambda x: create(pp.Circle(radius=x))),
    "size": (NOT_POSITIVE, lambda x: create(pp.Box(size=(1, x)))),
    "capsule": (NOT_POSITIVE, lambda x: create(pp.Capsule(radius=x, height=2))),
    "vertex": (NOT_FINITE, lambda x: create(pp.Polygon([(0, 0), (1, 0), (0, x)]))),
    "mass": (NOT_POSITIVE, lambda x: create(mass=x)),
    "inertia": (NEGATIVE, lambda x: create(inertia=x)),
    "density": (NEGATIVE, lambda x: create(density=x)),
    "friction": (NEGATIVE, lambda x: create(friction=x)),
    "position": (NOT_FINITE, lambda x: create(position=(x, 0))),
    "rotation": (NOT_FINITE, lambda x: create(rotation=x)),
    "new mass": (NOT_POSITIVE, lambda x: assign("mass", x)),
    "new position": (NOT_FINITE, lambda x: assign("position", (0, x))),
    "new rotation": (NOT_FINITE, lambda x: assign("rotation", x)),
    "new velocity": (NOT_FINITE, lambda x: assign("velocity", (0, x))),
    "new spin": (NOT_FINITE, lambda x: assign("angular_velocity", x)),
    "new damping": (NEGATIVE, lambda x: assign("linear_damping", x)),
    "new gravity scale": (NOT_FINITE, lambda x: assign("gravity_scale", x)),
    "new density": (NEGATIVE, lambda x: assign("density", x, material)),
    "new gravity": (NOT_FINITE, lambda x: assign("gravity", (x, 0), lambda world: world)),
    "new substeps": (NOT_POSITIVE, lambda x: assign("substeps", x, lambda world: world)),
    "new motor speed": (NOT_FINITE, lambda x: assign("motor_speed", x, hinge)),
    "new limits": ((math.nan, -1), lambda x: assign("limits", (0, x), hinge)),
    "force": (NOT_FINITE, lambda x: lambda world: world.actors[0].add_force((x, 0))),
    "torque": (NOT_FINITE, lambda x: lambda world: world.actors[0].add_torque(x)),
    "impulse": (NOT_FINITE, lambda x: lambda world: world.actors[0].add_impulse((1, 0), (0, x))),
    "forces": (NOT_FINITE, lambda x: lambda world: world.add_forces([(1, 0)], [x])),
    "state": (NOT_FINITE, lambda x: lambda w: w.set_state(positions=[(1, 1)], rotations=[x])),
    "many": (NOT_FINITE, lambda x: lambda w: w.create_dynamic_actors(positions=[(0, 0), (x, 0)])),
    "ray": (NOT_FINITE, lambda x: lambda world: world.ray_cast((0, 5), (0, x))),
    "dt": (NEGATIVE, lambda x: lambda world: world.step(x)),
    "elapsed": (NEGATIVE, lambda x: lambda world: world.step(elapsed=x)),
    "seconds": (NEGATIVE, lambda x: lambda world: world.run(seconds=x)),
}


def is_finite(world):
    state = world.state()
    return bool(np.isfinite(state.positions).all() and np.isfinite(state.velocities).all())


@pytest.mark.parametrize("name", CALLS)
def test_bad_number_is_refused_and_changes_nothing(world, name):
    ball = world.create_dynamic_actor(BALL)
    world.create_joint(pp.Revolute(), ball)
    before = world.to_scene()
    values, call = CALLS[name]
    for value in values:
        with pytest.raises(pp.InvalidValueError):
            call(value)(world)
    assert world.to_scene() == before
    world.step()
    assert ball.position == pytest.approx((0, 0), abs=1e-3)
    assert ball.angular_velocity == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    "vertices",
    [
        [(0, 0), (1, 1), (2, 2)],
        [(0, 0), (1, 0), (3, 0), (2, 0)],
        [(1, 1), (1, 1), (1, 1)],
        [(0, 0), (1, 1), (1, 0), (0, 1)],
    ],
)
def test_polygon_that_is_flat_or_crosses_itself_is_refused(vertices):
    with pytest.raises(pp.InvalidValueError):
        pp.Polygon(vertices)


def test_collinear_and_repeated_vertices_leave_a_polygon_as_it_is(world):
    world.create_static_actor(pp.Box(size=(10, 1)), position=(0, -0.5))
    square = [(0, 0), (0.5, 0), (1, 0), (1, 0), (1, 1), (0.5, 1 - 1e-12), (0, 1), (0, 0)]
    actor = world.create_dynamic_actor(pp.Polygon(square), position=(0, 0.2))
    world.run(seconds=1)
    assert actor.mass == pytest.approx(1)
    assert actor.position == pytest.approx((0, 0), abs=0.02)


EXTREMES = {
    "sliver": lambda: create(pp.Polygon([(0, 0), (1, 0), (0.5, 1e-6)])),
    "speck": lambda: create(pp.Box(size=(1e-5, 1e-5))),
    "dot": lambda: create(pp.Circle(radius=1e-20)),
    "stub": lambda: create(pp.Segment((0, 0), (1e-9, 0), radius=0.1)),
    "kink": lambda: create(pp.Chain([(0, 0), (1, 0), (1, 1e-9), (0, 0)])),
    "planet": lambda: create(pp.Circle(radius=1e12)),
    "galaxy": lambda: create(pp.Box(size=(1e100, 1e100))),
    "feather": lambda: create(mass=1e-300),
    "anvil": lambda: create(mass=1e300),
    "needle": lambda: create(inertia=1e-300),
    "far": lambda: create(position=(1e300, -1e300)),
    "distant": lambda: create(position=(1e20, 0)),
    "fast": lambda: create(velocity=(0, -1e30)),
    "faster": lambda: create(BOX, velocity=(1e300, 1e300)),
    "dizzy": lambda: create(BOX, angular_velocity=1e30, rotation=1e30),
    "glue": lambda: create(friction=1e300, velocity=(1, -1)),
    "flubber": lambda: create(restitution=1e30, velocity=(0, -5)),
    "treacle": lambda: create(linear_damping=1e300, angular_damping=1e300),
    "crushed": lambda: create(gravity_scale=1e300),
    "instant": lambda: lambda world: world.step(1e-300),
    "age": lambda: lambda world: world.step(1e30),
    "stiff": lambda: assign("spring", pp.Spring(frequency=1e30), hinge),
    "racing": lambda: assign("motor", pp.Motor(speed=1e300, max_effort=1e300), hinge),
    "long ray": lambda: lambda world: world.ray_cast((-1e300, 0), (1e300, 0)),
    "no ray": lambda: lambda world: world.ray_cast((0, 0), (0, 0)),
    "all space": lambda: lambda world: world.shapes_in_box((-1e300, -1e300), (1e300, 1e300)),
}


@pytest.mark.parametrize("name", EXTREMES)
def test_extreme_value_runs_or_is_a_clear_error_and_a_restore_mends_it(world, name):
    ball = world.create_dynamic_actor(BALL, position=(0.2, 0.6))
    world.create_joint(pp.Revolute(), ball)
    world.create_static_actor(pp.Box(size=(10, 1)), position=(0, -0.9))
    saved = world.snapshot()
    with contextlib.suppress(pp.PhysplugError), warnings.catch_warnings():
        warnings.simplefilter("ignore", pp.PhysplugWarning)
        EXTREMES[name]()(world)
        world.run(steps=20)
        assert is_finite(world)
    world.restore(saved)
    world.run(steps=20)
    assert ball.position == pytest.approx((0.2, 0.6), abs=0.01)


def test_step_of_zero_changes_nothing(world):
    world.create_static_actor(BOX, position=(0, -0.9))
    ball = world.create_dynamic_actor(BALL, velocity=(1, 0))
    world.create_joint(pp.Distance(anchors=((0, 2), (0, 0))), ball)
    world.run(steps=3)
    before, time = ball.description, world.time
    world.step(0), world.step(elapsed=0), world.run(steps=0), world.run(seconds=0)
    assert (ball.description, world.time) == (before, time)
    world.step()
    assert is_finite(world)


CAPSULE = pytest.param(pp.Capsule(radius=0.3, height=1), marks=pytest.mark.requires("capsules"))


@pytest.mark.parametrize("shape", [BALL, BOX, CAPSULE], ids=type)
def test_actors_on_the_same_spot_part_gently(system, shape):
    world = system.create_world(gravity=(0, 0))
    first, second = (world.create_dynamic_actor(shape) for _ in range(2))
    world.run(seconds=2)
    assert (first.position - second.position).length > 0.55
    assert max(first.velocity.length, second.velocity.length) < 5


@pytest.mark.parametrize("spot", [(0, 0), (0.5, 0), (0.5, 0.5)], ids=["middle", "edge", "corner"])
@pytest.mark.parametrize(
    "other",
    [
        pp.Box(size=(1, 1)),
        pytest.param(pp.Segment((0, 0), (0.5, 0.5)), marks=pytest.mark.requires("chains")),
        pp.Capsule(radius=0.2, height=1),
    ],
    ids=["box", "segment", "capsule"],
)
def test_a_ball_centred_on_another_shape_has_a_normal(system, other, spot):
    world = system.create_world(gravity=(0, 0), substeps=1)
    world.create_static_actor(other)
    world.create_dynamic_actor(pp.Circle(radius=0.7), position=spot)
    world.step()
    [contact] = world.contacts
    assert contact.normal.length == pytest.approx(1, abs=1e-3)


def test_crowd_on_the_same_spot_stays_finite_and_near(world):
    for shape in (BALL, BOX) * 15:
        world.create_dynamic_actor(shape)
    world.create_static_actor(BOX)
    world.run(seconds=1)
    assert np.abs(world.state().positions).max() < 50
