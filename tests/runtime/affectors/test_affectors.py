import math

import numpy as np
import pytest

import physplug as pp


@pytest.fixture
def space(system):
    return system.create_world(gravity=(0, 0))


def ball(world, position, mass=1.0, **options):
    return world.create_dynamic_actor(pp.Circle(0.1), position=position, mass=mass, **options)


def test_directional_acceleration_is_the_same_for_any_mass(space):
    balls = [ball(space, (0, y), mass) for y, mass in enumerate((0.01, 1, 500))]
    space.add_affector(pp.DirectionalAcceleration((2, 0)))
    space.run(seconds=2)
    for each in balls:
        assert each.velocity == pytest.approx((4, 0), abs=1e-3)
        assert each.position.x == pytest.approx(4, abs=4 * space.time_step)


@pytest.mark.parametrize("acceleration", [3, -3])
def test_spherical_acceleration_is_radial_and_positive_points_away(space, acceleration):
    directions = [pp.Vec2(0.6, 0.8), pp.Vec2(-1, 0)]
    balls = [ball(space, (1, 1) + d * 20, m) for d, m in zip(directions, (0.01, 500), strict=True)]
    space.add_affector(pp.SphericalAcceleration(origin=(1, 1), acceleration=acceleration))
    space.run(seconds=2)
    for each, direction in zip(balls, directions, strict=True):
        assert each.velocity == pytest.approx(direction * (2 * acceleration), abs=1e-3)
        distance = (each.position - (1, 1)).length
        assert distance == pytest.approx(20 + 2 * acceleration, abs=6 * space.time_step)


@pytest.mark.slow("box2d3", "ode", "physx", "mujoco", "rapier")
def test_an_orbit_keeps_its_period_over_ten_turns(space):
    radius, period = 4, 5
    speed = math.tau * radius / period
    moon = ball(space, (radius, 0), velocity=(0, speed))
    space.add_affector(pp.Attraction(origin=(0, 0), strength=speed**2 * radius))
    crossings, below = [0.0], False
    while len(crossings) <= 10 and space.time < 70:
        space.step()
        if below and moon.position.y >= 0:
            crossings.append(space.time)
        below = moon.position.y < 0
    assert np.diff(crossings) == pytest.approx([period] * 10, rel=0.02)


@pytest.mark.parametrize("geometry", [pp.Box((2, 1)), pp.Circle(0.5), pp.Box((0.3, 0.1))])
@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.slow("box2d3", "ode", "physx", "mujoco", "rapier")
def test_half_the_fluids_density_floats_half_under(world, geometry, bounded):
    float_ = world.create_dynamic_actor(geometry, position=(0, 3), density=500)
    if bounded:
        pool = world.create_zone(pp.Box((10, 6)), position=(0, -1))
        world.add_affector(pp.Buoyancy(density=1000), zone=pool)
    else:
        world.add_affector(pp.Buoyancy(density=1000, level=2))
    world.run(seconds=10)
    assert float_.position.y == pytest.approx(2, abs=0.01)


def test_a_light_raft_floats_with_its_centre_above_the_pool_and_rights_itself(world):
    raft = world.create_dynamic_actor(pp.Box((4, 1)), rotation=0.5, density=0.2)
    world.add_affector(
        pp.Buoyancy(density=1), zone=world.create_zone(pp.Box((20, 6)), position=(0, -3))
    )
    world.run(seconds=10)
    assert (raft.position.y, raft.rotation) == pytest.approx((0.3, 0), abs=0.01)


def test_a_box_floats_half_under_in_3d(world3d):
    raft = world3d.create_dynamic_actor(
        pp.Box((2, 0.5, 3)), rotation=pp.Quaternion.from_axis_angle((1, 0, 1), 0.3), density=500
    )
    world3d.add_affector(pp.Buoyancy(density=1000, level=1))
    world3d.run(seconds=10)
    assert raft.position.y == pytest.approx(1, abs=0.01)
    assert pp.Vec3(0, 1, 0).rotated(raft.rotation).y == pytest.approx(1, abs=1e-3)


def test_drag_gives_the_terminal_speed_relative_to_the_wind(world):
    falling = ball(world, (0, 0), mass=2)
    world.add_affector(pp.Drag(quadratic=0.8, wind=(3, 0)))
    world.run(seconds=6)
    assert falling.velocity == pytest.approx((3, -math.sqrt(2 * 10 / 0.8)), abs=0.01)


def test_an_affector_acts_only_in_its_zone_and_on_its_categories(space):
    inside, outside = ball(space, (0, 0)), ball(space, (0, 50))
    other = ball(space, (0, 1), filter=pp.Filter(category=2))
    zone = space.create_zone(pp.Circle(10), pp.Box((2, 2), offset=(0, 30)))
    space.add_affector(pp.DirectionalAcceleration((1, 0)), zone=zone, mask=1)
    space.run(seconds=1)
    speeds = [each.velocity.x for each in (inside, outside, other)]
    assert speeds == pytest.approx([1, 0, 0], abs=1e-4)
    assert zone.actors == [inside, other]


def test_zones_move_follow_and_report_who_enters_and_leaves(space):
    rock, runner = ball(space, (5, 0)), ball(space, (20, 0.5), velocity=(-5, 0))
    sweeping = space.create_zone(pp.Box((2, 0.5)), velocity=(4, 0))
    aura = space.create_zone(pp.Circle(1.3), follow=runner)
    heard = []
    for kind in (pp.ZoneEnter, pp.ZoneLeave):
        space.on(kind, lambda e: heard.append((type(e), e.zone, space.time)), None, rock)
    space.run(seconds=4)
    expected = [(sweeping, 1), (sweeping, 1.5), (aura, 2.76), (aura, 3.24)]
    assert [kind for kind, _, _ in heard] == [pp.ZoneEnter, pp.ZoneLeave] * 2
    for (_, zone, time), (wanted, due) in zip(heard, expected, strict=True):
        assert (zone, time) == (wanted, pytest.approx(due, abs=1.01 * space.time_step))
    where = runner.position
    runner.destroy()
    assert (aura.follow, aura.position) == (None, where)


@pytest.mark.requires("sleep")
def test_a_sleeper_wakes_when_its_field_changes_and_sleeps_again_in_a_steady_one(world):
    world.create_static_actor(pp.Box((20, 1)), position=(0, -0.5))
    crate = world.create_dynamic_actor(pp.Box((1, 1)), position=(0, 0.5))
    world.run(seconds=2)
    assert crate.sleeping
    breeze = world.add_affector(pp.DirectionalAcceleration((1, 0)))
    for change in (
        lambda: None,
        lambda: setattr(breeze, "affector", pp.Drag(linear=1, wind=(-2, 0))),
        breeze.destroy,
    ):
        change()
        world.step()
        assert not crate.sleeping
        world.run(seconds=2)
        assert crate.sleeping


@pytest.mark.requires("sleep")
def test_a_stack_falls_asleep_on_a_planet(space):
    space.create_static_actor(pp.Box((10, 10)))
    stack = [space.create_dynamic_actor(pp.Box((1, 1)), position=(0, 5.5 + i)) for i in range(4)]
    space.add_affector(pp.Attraction(origin=(0, 0), strength=300))
    space.run(seconds=4)
    assert all(box.sleeping for box in stack)


class Hooke:
    def __init__(self, stiffness):
        self.stiffness, self.sizes = stiffness, []

    def apply(self, bodies):
        self.sizes.append(len(bodies))
        bodies.add_force(bodies.positions * (-self.stiffness, 0))


def test_a_users_affector_gets_arrays_once_a_step_and_pumps_in_no_energy(space):
    balls = [ball(space, (1, y), mass=2, can_sleep=False) for y in range(3)]
    spring = Hooke(2 * math.pi**2)
    space.add_affector(spring)
    space.run(seconds=20)
    assert spring.sizes == [3] * 1200
    amplitude = math.hypot(balls[0].position.x, balls[0].velocity.x / math.pi)
    assert amplitude == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("pushed", [math.nan, (1, 2, 3), "far"])
def test_an_affectors_bad_array_is_refused_and_the_world_goes_on(space, pushed):
    class Faulty:
        def apply(self, bodies):
            bodies.add_force(np.full((1, 2), pushed) if pushed != pushed else pushed)

    rock = ball(space, (0, 0), velocity=(1, 0))
    faulty = space.add_affector(Faulty())
    with pytest.raises(pp.InvalidValueError, match="affector's forces"):
        space.step()
    faulty.destroy()
    space.run(seconds=1)
    assert rock.position.x == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("substeps", [1, 5])
@pytest.mark.parametrize("steady", [False, True])
def test_an_affector_gives_its_whole_push_however_the_step_is_split(system, substeps, steady):
    class Thrust:
        def apply(self, bodies):
            bodies.add_force((3, 0), steady=steady)

    space = system.create_world(gravity=(0, 0), substeps=substeps)
    rocket = ball(space, (0, 0), mass=2)
    space.add_affector(Thrust())
    space.run(seconds=0.5)
    assert rocket.velocity.x == pytest.approx(0.75, abs=1e-4)


def test_accelerations_and_zones_work_in_3d(world3d):
    world3d.gravity = (0, 0, 0)
    outward = pp.Vec3(2, 3, 6) / 7
    light, heavy, outside = (
        world3d.create_dynamic_actor(pp.Sphere(0.1), position=outward * distance, mass=mass)
        for distance, mass in ((2, 0.01), (-4, 500), (20, 1))
    )
    world3d.add_affector(
        pp.SphericalAcceleration((0, 0, 0), 3), zone=world3d.create_zone(pp.Sphere(9))
    )
    slab = world3d.create_zone(pp.Box((4, 4, 4)), follow=outside)
    world3d.add_affector(pp.DirectionalAcceleration((0, 0, -2)), zone=slab)
    world3d.run(seconds=1)
    assert light.velocity == pytest.approx(outward * 3, abs=1e-3)
    assert heavy.velocity == pytest.approx(outward * -3, abs=1e-3)
    assert outside.velocity == pytest.approx((0, 0, -2), abs=1e-3)
