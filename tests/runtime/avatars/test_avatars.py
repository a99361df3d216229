import math
import pickle

import pytest

import physplug as pp

pytestmark = pytest.mark.slow("mujoco", "rapier")


def ground(world, left, right, top=0.0):
    return world.create_static_actor(
        pp.Box((right - left, 4)), position=((left + right) / 2, top - 2)
    )


def ramp(world, start, degrees, run):
    rise = run * math.tan(math.radians(degrees))
    world.create_static_actor(pp.Polygon([(start, 0), (start + run, 0), (start + run, rise)]))
    return rise


def standing_avatar(world, x=0.0, **settings):
    avatar = world.create_avatar(settings=pp.AvatarDef(**settings), position=(x, 0.92))
    world.run(seconds=0.3)
    return avatar


def until(world, done, seconds=10):
    for _ in range(round(seconds / world.time_step)):
        if done():
            return
        world.step()
    pytest.fail(f"not done by {world.time:.1f} s")


def test_an_avatar_finishes_the_course(world):
    ground(world, -2, 2)
    high = ramp(world, 2, 30, 3)
    ground(world, 5, 8, high)
    top = high + 0.25
    ground(world, 8, 11, top)
    ground(world, 12.5, 15, top)
    ferry = world.create_movable_actor(pp.Box((2, 0.4)), position=(16.02, top - 0.2))
    ground(world, 22, 32, top)
    box = world.create_dynamic_actor(pp.Box((0.5, 0.5)), position=(25, top + 0.26))
    goal = world.create_static_actor(pp.Box((1.5, 0.2)), position=(29.7, top + 0.1), sensor=True)
    arrived = []
    world.on(pp.SensorEnter, arrived.append, goal, box)
    avatar = standing_avatar(world)

    avatar.move((3, 0))
    until(world, lambda: avatar.position.x > 10.8)
    assert avatar.position.y == pytest.approx(top + 0.9, abs=0.03)
    assert avatar.jump()
    until(world, lambda: avatar.position.x > 16)
    avatar.move((0, 0))
    world.step()
    assert avatar.ground is ferry
    seat = avatar.position.x - ferry.position.x
    ferry.velocity = (2, 0)
    until(world, lambda: ferry.position.x > 20.95)
    ferry.velocity = (0, 0)
    assert avatar.position.x - ferry.position.x == pytest.approx(seat, abs=0.05)
    avatar.move((3, 0))
    until(world, lambda: avatar.position.x > 24.2)
    assert avatar.take() is box
    until(world, lambda: avatar.position.x > 29)
    avatar.move((0, 0))
    world.run(seconds=0.3)
    assert box.position.y > top + 0.6
    assert not arrived
    assert avatar.drop() is box
    until(world, lambda: arrived, seconds=2)


def test_a_slope_over_the_limit_stops_it(world):
    ground(world, -5, 10)
    ramp(world, 2, 55, 3)
    avatar = standing_avatar(world)
    avatar.move((4, 0))
    heights = []
    world.after_step(lambda _: heights.append(avatar.position.y))
    world.run(seconds=3)
    # One step's run at the wall is all that it can gain.
    assert max(heights) < 0.92 + 4 * world.time_step
    assert avatar.position.x < 2


def test_it_stands_still_on_a_slope_under_the_limit(world):
    ground(world, -5, 10)
    ramp(world, 1, 35, 6)
    avatar = standing_avatar(world)
    avatar.move((3, 0))
    world.run(seconds=1.5)
    avatar.move((0, 0))
    world.step()
    there = avatar.position
    world.run(seconds=2)
    assert there.y > 2
    assert (avatar.position - there).length < 0.02


def test_it_slides_down_a_slope_over_the_limit(world):
    ground(world, -5, 10)
    ramp(world, 0, 60, 3)
    avatar = world.create_avatar(position=(2, 4.8))
    world.run(seconds=0.5)
    assert not avatar.jump()
    world.run(seconds=1.5)
    assert avatar.position.y == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(("height", "climbs"), [(0.1, True), (0.38, True), (0.5, False)])
def test_it_climbs_steps_up_to_its_step_height(world, height, climbs):
    ground(world, -5, 10)
    ground(world, 2, 10, height)
    avatar = standing_avatar(world, step_height=0.4)
    avatar.move((2, 0))
    world.run(seconds=2)
    assert (avatar.position.x > 3) == climbs
    assert avatar.position.y == pytest.approx(0.9 + height * climbs, abs=0.03)


def test_it_jumps_only_from_the_ground_and_as_high_as_its_speed_says(world):
    ground(world, -5, 5)
    avatar = standing_avatar(world)
    start = avatar.position.y
    assert avatar.jump(5)
    assert not avatar.jump(5)
    world.run(seconds=0.5)
    assert not avatar.jump(5)
    assert avatar.position.y - start == pytest.approx(5**2 / 20, abs=5 * world.time_step)
    world.run(seconds=0.7)
    assert avatar.on_ground


def test_it_does_not_stick_to_a_wall_that_it_presses_on(world):
    world.create_static_actor(pp.Box((1, 100)), position=(0.81, 0), friction=5)
    avatar = world.create_avatar()
    avatar.move((5, 0))
    world.run(seconds=1)
    assert avatar.actor.velocity.y == pytest.approx(-10, abs=0.2)


@pytest.mark.parametrize(("mass", "pushed"), [(1, True), (50, False)])
def test_it_pushes_only_light_things(world, mass, pushed):
    ground(world, -5, 20)
    crate = world.create_dynamic_actor(pp.Box((1, 1)), position=(1.5, 0.51), mass=mass)
    standing_avatar(world).move((2, 0))
    world.run(seconds=3)
    assert crate.position.x > 5 if pushed else crate.position.x < 1.55


def knocked_back(system, influence):
    world = system.create_world(gravity=(0, -10))
    ground(world, -10, 20)
    avatar = standing_avatar(world, influence=influence)
    world.create_dynamic_actor(
        pp.Box((1, 1)), position=(-2, 0.52), velocity=(6, 0), mass=5, friction=0.05
    )
    world.run(seconds=2)
    return avatar.position.x


def test_influence_sets_how_far_a_blow_moves_it(system):
    firm, half, loose = (knocked_back(system, influence) for influence in (0, 0.5, 1))
    assert abs(firm) < 0.05
    assert firm + 0.05 < half < loose
    assert loose > 1


def test_an_impulse_moves_it_in_proportion_to_influence(world):
    ground(world, -10, 40)
    avatars = [standing_avatar(world, 10 * i, influence=i / 2) for i in range(3)]
    for avatar in avatars:
        avatar.actor.add_impulse((6 * avatar.actor.mass, 0))
    world.run(seconds=2)
    none, half, full = (avatar.position.x - 10 * i for i, avatar in enumerate(avatars))
    assert none == pytest.approx(0, abs=1e-3)
    assert half == pytest.approx(full / 2, rel=0.02)
    assert full > 0.5


def test_it_turns_round_with_its_load_and_throws_it(world):
    ground(world, -20, 20)
    box = world.create_dynamic_actor(pp.Box((0.5, 0.5)), position=(0.8, 0.26))
    far = world.create_dynamic_actor(pp.Box((0.5, 0.5)), position=(5, 0.26))
    avatar = standing_avatar(world)
    assert avatar.take(far) is None
    assert avatar.take(box) is box
    avatar.move((-2, 0))
    world.run(seconds=1.5)
    assert avatar.carried is box
    assert box.position.x < avatar.position.x == pytest.approx(-3, abs=0.3)
    assert avatar.throw((-4, 3)) is box
    assert box.velocity == pytest.approx((-6, 3), abs=0.1)
    assert avatar.carried is None


def test_it_rides_a_lift_up_and_down(world):
    lift = world.create_movable_actor(pp.Box((3, 1)), position=(0, -0.5))
    avatar = standing_avatar(world)
    for speed in (2, -2):
        lift.velocity = (0, speed)
        world.run(seconds=1)
        assert avatar.ground is lift
        assert avatar.position.y - lift.position.y == pytest.approx(1.4, abs=0.03)


def test_a_scene_declares_an_avatar_that_works_in_pixels(system):
    player = pp.ActorDef(
        name="player",
        shapes=[pp.ShapeDef(pp.Capsule(15, 90))],
        position=(0, -46),
        avatar=pp.AvatarDef(),
    )
    boxes = (pp.Box((1000, 50), offset=(0, 25)), pp.Box((400, 24), offset=(300, 0)))
    floor = pp.ActorDef(kind="static", shapes=[pp.ShapeDef(box) for box in boxes])
    world = system.create_world(
        pp.Scene(gravity=(0, 500), units_per_meter=50, actors=[floor, player])
    )
    world.avatar("player").move((100, 0))
    world, avatar = pickle.loads(pickle.dumps((world, world.avatar("player"))))
    world.run(seconds=2)
    # Rolling over the edge takes 20 pixels of its walk, and two steps to feel it.
    assert 200 - 20 - 200 * world.time_step < avatar.position.x < 200
    assert avatar.position.y == pytest.approx(-57, abs=1.5)


def test_without_gravity_it_walks_in_any_direction_and_slides_along_walls(system):
    world = system.create_world(gravity=(0, 0))
    world.create_static_actor(pp.Box((1, 100)), position=(2, 0))
    avatar = world.create_avatar(pp.Circle(0.5))
    avatar.move((2, 2))
    world.run(seconds=2)
    assert avatar.position == pytest.approx((1, 4), abs=0.05)


def test_an_avatar_climbs_a_step_and_slides_along_a_wall_in_3d(world3d):
    world3d.create_static_actor(pp.Box((40, 1, 40)), position=(0, -0.5, 0))
    world3d.create_static_actor(pp.Box((20, 0.5, 40)), position=(12, 0, 0))
    world3d.create_static_actor(pp.Box((40, 6, 1)), position=(0, 0, 1.8))
    avatar = world3d.create_avatar(position=(0, 0.91, 0))
    avatar.move((2, 0, 2))
    world3d.run(seconds=3)
    assert avatar.position.x > 5.3
    assert avatar.position[1:] == pytest.approx((1.15, 1), abs=0.04)
    assert avatar.jump()


def steps_in_the_air(world, avatar, seconds):
    aloft = []
    world.after_step(lambda _: aloft.append(not avatar.on_ground))
    world.run(seconds=seconds)
    return sum(aloft)


@pytest.mark.requires("chains")
@pytest.mark.parametrize("shape", [None, pp.Box((0.6, 1.8))], ids=["capsule", "box"])
def test_it_runs_over_a_hill_without_leaving_the_ground(world, shape):
    world.create_static_actor(pp.Chain([(-2, 0), (2, 0), (5, 2), (6, 2), (9, 0), (40, 0)]))
    avatar = world.create_avatar(shape, position=(0, 0.92))
    world.run(seconds=0.2)
    avatar.move((7, 0))
    assert steps_in_the_air(world, avatar, seconds=1.8) == 0
    assert avatar.position.x > 10


def test_it_walks_down_stairs_without_leaving_them(world):
    for i in range(6):
        ground(world, -5, 1 + 0.35 * i if i < 5 else 20, -0.2 * i)
    avatar = standing_avatar(world)
    avatar.move((3, 0))
    assert steps_in_the_air(world, avatar, seconds=1.2) == 0
    assert avatar.position.y == pytest.approx(-0.1, abs=0.03)


@pytest.mark.parametrize("in_bulk", [False, True])
def test_a_velocity_that_is_set_is_taken_as_it_is(world, in_bulk):
    def set_velocity(velocity):
        if in_bulk:
            world.set_state([avatar.actor], velocities=[velocity])
        else:
            avatar.actor.velocity = velocity

    ground(world, -5, 20)
    avatar = standing_avatar(world, influence=0)
    avatar.move((2, 0))
    set_velocity((2, 8))
    world.run(seconds=0.3)
    assert avatar.actor.velocity == pytest.approx((2, 5), abs=0.01)
    set_velocity((2, 0))
    world.run(seconds=0.1)
    assert avatar.actor.velocity == pytest.approx((2, -1), abs=0.01)


def test_an_impulse_lifts_it_off_the_ground(world):
    ground(world, -5, 5)
    avatar = standing_avatar(world, influence=0.5)
    avatar.actor.add_impulse((0, 12 * avatar.actor.mass))
    world.run(seconds=0.3)
    assert avatar.actor.velocity.y == pytest.approx(6 - 3, abs=10 * world.time_step)


@pytest.mark.parametrize(("lift", "rise"), [(16, 0), (28, 2)])
def test_a_force_lifts_it_once_its_share_is_more_than_its_weight(world, lift, rise):
    ground(world, -5, 5)
    avatar = standing_avatar(world, influence=0.5)
    world.before_step(lambda _: avatar.actor.add_force((0, lift * avatar.actor.mass)))
    world.run(seconds=1)
    # Each step moves it with the whole force, before the rest is taken back.
    assert avatar.position.y - 0.9 == pytest.approx(rise, abs=lift * world.time_step)


def test_it_cannot_take_what_it_stands_on(world):
    ground(world, -5, 5)
    crate = world.create_dynamic_actor(pp.Box((0.6, 0.6)), position=(0, 0.3))
    avatar = world.create_avatar(position=(0, 1.52))
    world.run(seconds=0.3)
    assert (avatar.ground, avatar.take(), avatar.take(crate)) == (crate, None, None)


@pytest.mark.requires("pre_contact")
def test_it_drops_through_a_platform_whose_contact_is_vetoed(world):
    ground(world, -5, 5, top=-3)
    platform = world.create_static_actor(pp.Box((4, 0.2)), position=(0, -0.1))
    avatar = standing_avatar(world)
    platform.on(pp.PreContact, lambda contact: setattr(contact, "enabled", False))
    world.run(seconds=1)
    assert avatar.position.y == pytest.approx(-2.1, abs=0.03)


@pytest.mark.requires("pre_contact")
def test_a_conveyor_carries_it(world):
    belt = ground(world, -5, 5)
    avatar = standing_avatar(world)
    belt.on(pp.PreContact, lambda contact: setattr(contact, "surface_speed", 2))
    world.run(seconds=1)
    assert avatar.position.x == pytest.approx(2, abs=2 * world.time_step)


def test_a_scene_file_declares_an_avatar(system):
    world = system.create_world(pp.load("platforms"))
    player, landings = world.avatar("player"), []
    player.on(pp.ContactBegin, landings.append, "level")
    player.move((1, 0))
    world.run(seconds=1)
    assert [contact.first for contact in landings] == [player.actor]
    assert player.velocity == pytest.approx((1, 0), abs=0.01)


@pytest.mark.requires("chains")
@pytest.mark.parametrize("speed", [1.5, 5])
@pytest.mark.parametrize("solid", [False, True], ids=["chain", "polygon"])
def test_steps_in_one_shape_neither_hold_it_nor_count_as_pushes(world, solid, speed):
    rough = [(-2, 0), (0.6, 0), (0.6, 0.23), (1.3, 0.23), (2.3, -0.4), (2.7, -0.4), (2.7, -0.3)]
    rough += [(3.3, -0.3), (3.3, -0.04), (9, -0.04)]
    world.create_static_actor(pp.Polygon([*rough, (9, -9), (-2, -9)]) if solid else pp.Chain(rough))
    avatar = standing_avatar(world, influence=1)
    avatar.move((speed, 0))
    # The way is 5 m long, and rolling over a step's edge is a little longer than its outline.
    assert steps_in_the_air(world, avatar, seconds=5.5 / speed) == 0
    assert avatar.position.x > 3.8


def test_a_flat_foot_gets_over_the_seams_between_tiles(world):
    for x in range(8):
        world.create_static_actor(pp.Box((1, 1)), position=(x, -0.5))
    avatar = world.create_avatar(pp.Box((0.6, 1.8)), position=(0, 0.92))
    avatar.move((4, 0))
    until(world, lambda: avatar.position.x > 4, seconds=1.6)
