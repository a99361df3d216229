"""The same misuse in 3D, and what only 3D adds to it."""

import contextlib
import gc
import math

import numpy as np
import pytest

import physplug as pp

pytestmark = pytest.mark.filterwarnings("ignore::physplug.PhysplugWarning")

BALL = pp.Sphere(radius=0.5)
BOX = pp.Box(size=(1, 1, 1))
CORNERS = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
SHEET = pp.Mesh(vertices=[(-9, 0, -9), (0, 0, 9), (9, 0, -9)], triangles=[(0, 1, 2)])
SPRING, MOTOR = pp.Spring(frequency=2, damping_ratio=0.5), pp.Motor(speed=1, max_effort=10)
NAN, INF = math.nan, math.inf


def ball_over_floor(world):
    floor = world.create_static_actor(pp.Box(size=(40, 1, 40)), position=(0, -0.5, 0))
    return floor, world.create_dynamic_actor(BALL, position=(0, 0.6, 0))


def is_finite(world):
    state = world.state()
    columns = (state.positions, state.rotations, state.velocities, state.angular_velocities)
    return all(np.isfinite(column).all() for column in columns)


def create(shape=BALL, **options):
    return lambda world: world.create_dynamic_actor(shape, **options)


def fix(shape):
    return lambda world: world.create_static_actor(shape)


def join(joint):
    return lambda world: world.create_joint(joint, world.actors[1])


REFUSED = {
    "NaN radius": lambda: create(pp.Sphere(radius=NAN)),
    "flat box": lambda: create(pp.Box(size=(1, 1, 0))),
    "negative height": lambda: create(pp.Cylinder(radius=1, height=-1)),
    "infinite vertex": lambda: create(pp.Hull([*CORNERS, (INF, 0, 0)])),
    "flat hull": lambda: create(pp.Hull([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)])),
    "straight hull": lambda: create(pp.Hull([(i, i, i) for i in range(4)])),
    "stray index": lambda: fix(pp.Mesh(vertices=CORNERS, triangles=[(0, 1, 4)])),
    "no normal": lambda: fix(pp.Plane(normal=(0, 0, 0))),
    "dynamic plane": lambda: create(pp.Plane()),
    "dynamic exact mesh": lambda: create(SHEET),
    "circle": lambda: create(pp.Circle(radius=1)),
    "2D box": lambda: create(pp.Box(size=(1, 1))),
    "2D position": lambda: create(position=(1, 1)),
    "angle": lambda: create(rotation=1.0),
    "zero quaternion": lambda: create(rotation=(0, 0, 0, 0)),
    "NaN quaternion": lambda: create(rotation=(0, 0, NAN, 1)),
    "zero quaternions": lambda: lambda world: world.set_state(rotations=np.zeros((2, 4))),
    "zero mass": lambda: create(mass=0),
    "negative moment": lambda: create(inertia=(1, -1, 1)),
    "indefinite tensor": lambda: create(inertia=((1, 5, 0), (5, 1, 0), (0, 0, 1))),
    "NaN torque": lambda: lambda world: world.actors[1].add_torque((0, NAN, 0)),
    "no axis": lambda: join(pp.Revolute(axis=(0, 0, 0))),
    "parallel axes": lambda: join(pp.Universal(axis=(1, 0, 0), second_axis=(2, 0, 0))),
    "self joint": lambda: lambda w: w.create_joint(pp.Spherical(), w.actors[1], w.actors[1]),
}


@pytest.mark.parametrize("name", REFUSED)
def test_bad_value_is_refused_and_changes_nothing(world3d, name):
    _, ball = ball_over_floor(world3d)
    before = world3d.to_scene()
    with pytest.raises((pp.InvalidValueError, pp.UnsupportedFeatureError)):
        REFUSED[name]()(world3d)
    assert world3d.to_scene() == before
    world3d.run(seconds=0.5)
    assert ball.position == pytest.approx((0, 0.5, 0), abs=0.02)


EXTREMES = {
    "wafer": lambda: create(pp.Hull([*CORNERS[:3], (0.2, 0.2, 1e-6)])),
    "speck": lambda: create(pp.Box(size=(1e-5, 1e-5, 1e-5))),
    "dot": lambda: create(pp.Sphere(radius=1e-20)),
    "hair": lambda: create(pp.Cylinder(radius=1e-7, height=5)),
    "round hull": lambda: create(pp.Hull(_on_sphere(400))),
    "no area": lambda: fix(pp.Mesh(vertices=CORNERS, triangles=[(0, 0, 1), (1, 1, 1)])),
    "vast mesh": lambda: fix(SHEET.replace(scale=1e30)),
    "planet": lambda: create(pp.Sphere(radius=1e12)),
    "galaxy": lambda: create(pp.Box(size=(1e60, 1e60, 1e60))),
    "feather": lambda: create(mass=1e-300),
    "anvil": lambda: create(mass=1e300),
    "needle": lambda: create(BOX, inertia=(1e-30, 1, 1), angular_velocity=(1, 2, 3)),
    "lopsided": lambda: create(BOX, inertia=(0, 1, 100), angular_velocity=(1, 2, 3)),
    "far": lambda: create(position=(1e300, 0, -1e300)),
    "distant": lambda: create(position=(1e20, 0, 0)),
    "fast": lambda: create(velocity=(0, -1e30, 0)),
    "faster": lambda: create(BOX, velocity=(1e300, 1e300, 0)),
    "dizzy": lambda: create(pp.Box(size=(1, 2, 3)), angular_velocity=(1e30, 1e30, 0)),
    "glue": lambda: create(friction=1e300, velocity=(1, -1, 0)),
    "instant": lambda: lambda world: world.step(1e-300),
    "age": lambda: lambda world: world.step(1e30),
    "racing": lambda: join(pp.Revolute(motor=pp.Motor(speed=1e300, max_effort=1e300))),
    "long ray": lambda: lambda world: world.ray_cast((-1e300, 0, 0), (1e300, 0, 0)),
    "no ray": lambda: lambda world: world.ray_cast((0, 0, 0), (0, 0, 0)),
}


def _on_sphere(count):
    points = np.random.default_rng(1).normal(size=(count, 3))
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).tolist()


@pytest.mark.parametrize("name", EXTREMES)
def test_extreme_value_runs_or_is_a_clear_error_and_a_restore_mends_it(world3d, name):
    _, ball = ball_over_floor(world3d)
    saved = world3d.snapshot()
    with contextlib.suppress(pp.PhysplugError):
        EXTREMES[name]()(world3d)
        world3d.run(steps=20)
        assert is_finite(world3d)
    world3d.restore(saved)
    world3d.run(seconds=0.5)
    assert ball.position == pytest.approx((0, 0.5, 0), abs=0.02)


@pytest.mark.parametrize(
    "shape",
    [BALL, BOX, pp.Capsule(radius=0.3, height=1), pp.Cylinder(0.5, 1), pp.Hull(CORNERS)],
    ids=type,
)
def test_actors_on_the_same_spot_part_gently(world3d, shape):
    world3d.gravity = (0, 0, 0)
    first, second = (world3d.create_dynamic_actor(shape) for _ in range(2))
    world3d.step(0)
    world3d.run(seconds=2)
    centres = [actor.to_world(actor.center_of_mass) for actor in (first, second)]
    assert (centres[0] - centres[1]).length > 0.28  # twice the tetrahedron's least half-width
    assert max(first.velocity.length, second.velocity.length) < 5


JOINTS = [
    pp.Spherical(swing_limit=0.5, limits=(-1, 1)),
    pp.Universal(limits=(-1, 1), motor=MOTOR),
    pp.Revolute(limits=(-1, 1), motor=MOTOR, spring=SPRING),
    pp.Prismatic(limits=(-1, 1), motor=MOTOR, spring=SPRING),
    pp.Wheel(motor=MOTOR, spring=SPRING),
    pp.Weld(),
    pp.Distance(),
    pp.Rope(),
]


@pytest.mark.parametrize("kind", JOINTS, ids=lambda joint: joint.type)
@pytest.mark.parametrize("oddity", ["same spot", "no inertia", "no shapes", "static", "disabled"])
def test_joint_between_odd_actors_stays_finite(world3d, kind, oddity):
    if not world3d.supports(f"{kind.type}_joint"):
        pytest.skip(f"{world3d.backend} lacks {kind.type}_joint")
    if getattr(kind, "spring", None) and not world3d.supports("joint_springs"):
        kind = kind.replace(spring=None)
    shapes, fixed = () if oddity == "no shapes" else (BALL,), oddity == "no inertia"
    first, second = (
        world3d.create_dynamic_actor(*shapes, position=(x, 0, 0), fixed_rotation=fixed)
        for x in (0, 0 if oddity == "same spot" else 1)
    )
    if oddity == "static":
        first.change_kind("static"), second.change_kind("static")
    joint = world3d.create_joint(kind, first, second)
    first.enabled = oddity != "disabled"
    world3d.run(seconds=0.5)
    readings = [joint.position, joint.speed]
    if world3d.supports("joint_loads"):
        readings += [*joint.reaction_force, *joint.reaction_torque]
    assert all(map(math.isfinite, readings))
    assert max(first.velocity.length, second.velocity.length) < 20


@pytest.mark.requires("contact_events")
@pytest.mark.slow("mujoco")
def test_handler_destroys_actors_while_hundreds_touch(world3d):
    ball_over_floor(world3d)
    for x, y, z in np.ndindex(7, 6, 7):
        world3d.create_dynamic_actor(BALL, position=(2 + 0.98 * x, 0.49 + 0.98 * y, 0.98 * z))
    begun, ended = [], []

    def annihilate(event):
        begun.append(event)
        for actor in (event.first, event.second):
            if actor.alive and actor.kind == "dynamic":
                actor.destroy()

    world3d.on(pp.ContactBegin, annihilate)
    world3d.on(pp.ContactEnd, ended.append)
    world3d.run(seconds=1.5)
    assert [actor.kind for actor in world3d.actors] == ["static"]
    assert len(ended) == len(begun) >= 147
    with pytest.raises(pp.DestroyedError):
        next(e.second for e in begun if not e.second.alive).destroy()


@pytest.mark.requires("contact_events")
@pytest.mark.parametrize("event", [pp.ContactBegin, pp.PreContact])
def test_exception_reaches_the_caller_and_no_other_world(world3d, event):
    if event is pp.PreContact and not world3d.supports("pre_contact"):
        pytest.skip(f"{world3d.backend} lacks pre_contact")
    other, heard = pp.system(world3d.backend).create_world(gravity=(0, -10, 0)), []
    (_, ball), _ = ball_over_floor(world3d), ball_over_floor(other)
    other.on(pp.ContactBegin, heard.append)
    subscription = world3d.on(event, lambda _: 1 / 0)
    other.run(seconds=0.5)
    with pytest.raises(ZeroDivisionError):
        world3d.run(seconds=1)
    subscription.cancel()
    world3d.run(seconds=1)
    assert ball.position.y == pytest.approx(0.5, abs=0.02)
    assert [each.first.world for each in heard] == [other]


@pytest.mark.requires("meshes")
def test_shared_mesh_outlives_the_actor_and_the_world_that_had_it_first(backend3d):
    worlds = [pp.system(backend3d).create_world(gravity=(0, -10, 0)) for _ in range(2)]
    worlds[0].create_static_actor(SHEET)
    doomed, _ = (worlds[1].create_static_actor(SHEET, position=(0, y, 0)) for y in (1, 0))
    ball = worlds[1].create_dynamic_actor(BALL, position=(0, 1.5, 0))
    worlds[1].step()
    doomed.destroy()
    del worlds
    gc.collect()
    ball.world.run(seconds=1)
    assert ball.position.y == pytest.approx(0.5, abs=0.02)


def test_hundreds_of_worlds_run_or_the_limit_is_a_clear_error(backend3d):
    """`test_lifetimes.py` makes a thousand 2D ones on the same engines."""
    system, balls, refusal = pp.system(backend3d), [], None
    try:
        for i in range(300):
            balls.append(system.create_world(gravity=(0, 0, i)).create_dynamic_actor(BALL))
    except pp.PhysplugError as error:
        refusal = str(error)
    assert refusal is None or "worlds" in refusal
    for i, ball in enumerate(balls):
        ball.world.step(0.01)
        assert ball.velocity.z == pytest.approx(i / 100, rel=1e-4)
    del balls, ball
    gc.collect()
    system.create_world(gravity=(0, 0, 1)).step()
