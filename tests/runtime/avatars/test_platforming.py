"""In pixels with y down, as such games are."""

import math
import pickle

import pytest

import physplug as pp
from physplug.runtime import avatars

pytestmark = [pytest.mark.requires("chains"), pytest.mark.slow("ode", "physx", "rapier")]

G = 1400
HILL = [r"..../#\....", r"../####\...", "#" * 11]
SHAPES = pytest.mark.parametrize(
    "shape", [pp.Box((24, 44)), pp.Capsule(12, 44)], ids=["box", "capsule"]
)


def level(system, rows, at, shape=None, **settings):
    """An avatar that stands with its feet at a column and a row."""
    world = system.create_world(gravity=(0, G), units_per_meter=32)
    world.create_static_actor(pp.Tiles(rows, 32), name="level")
    place = 32 * at[0], 32 * at[1] - 22.2
    avatar = world.create_avatar(
        shape or pp.Box((24, 44)), pp.AvatarDef(**settings), position=place
    )
    world.run(steps=10)
    return world, avatar


def until(world, done):
    for _ in range(300):
        if done():
            return
        world.step()
    pytest.fail("it did not happen")


def rise(world, avatar):
    start = avatar.position.y
    until(world, lambda: avatar.velocity.y >= 0)
    return start - avatar.position.y


@pytest.mark.parametrize(
    ("grace", "late", "jumps"), [(0.1, 3, True), (0.1, 7, False), (0, 0, False)]
)
def test_it_can_jump_for_its_grace_time_after_a_ledge_and_only_once(system, grace, late, jumps):
    world, avatar = level(system, ["##"], (1, 0), grace_time=grace)
    avatar.move((200, 0))
    until(world, lambda: not avatar.on_ground)
    world.run(steps=late)
    assert avatar.jump(400) == jumps
    assert (avatar.velocity.y == pytest.approx(-400)) == jumps
    assert not avatar.jump(400)


@pytest.mark.parametrize(("early", "jumps"), [(0.05, True), (0.2, False)])
def test_a_jump_that_is_asked_for_just_before_landing_is_made(system, early, jumps):
    world, avatar = level(system, ["###"], (1, 0))
    avatar.jump(420)
    world.run(seconds=2 * 420 / G - early)
    assert not avatar.jump(420)
    world, avatar = pickle.loads(pickle.dumps((world, avatar)))
    world.run(seconds=early + 0.2)
    assert avatar.on_ground != jumps


def test_a_jump_is_cut_short_once(system):
    world, avatar = level(system, ["###"], (1, 0))
    avatar.jump(600)
    world.run(steps=6)
    avatar.cut_jump(0.5)
    avatar.cut_jump(0.5)
    left = (600 - G * 0.1) / 2
    assert rise(world, avatar) == pytest.approx(left**2 / (2 * G), abs=left * world.time_step)


def test_it_speeds_up_by_one_acceleration_on_the_ground_and_another_in_the_air(system):
    world, avatar = level(system, ["#" * 20], (1, 0), acceleration=600, air_acceleration=120)
    avatar.move((200, 0))
    world.run(seconds=0.25)
    assert avatar.velocity.x == pytest.approx(150, abs=0.5)
    world.run(seconds=0.25)
    assert avatar.velocity.x == pytest.approx(200, abs=0.5)
    avatar.jump(600)
    avatar.move((-200, 0))
    world.run(seconds=0.5)
    assert avatar.velocity.x == pytest.approx(140, abs=0.5)


@SHAPES
def test_it_knows_its_ground_its_wall_and_its_ceiling(system, shape):
    rows = ["#########", "#........", "#......./", "#....../#", "#...../##", "#########"]
    world, avatar = level(system, rows, (3, 5), shape)
    assert avatar.ground_normal == pytest.approx((0, -1), abs=1e-3)
    assert (avatar.on_wall, avatar.on_ceiling, avatar.wall_normal) == (False, False, None)
    avatar.move((-200, 0))
    world.run(seconds=0.5)
    for _ in range(5):
        world.step()
        assert avatar.wall_normal == pytest.approx((1, 0), abs=1e-3) and avatar.on_ground
    avatar.jump(700)
    until(world, lambda: avatar.on_ceiling)
    assert avatar.position.y == pytest.approx(32 + 22, abs=700 * world.time_step)
    assert avatar.ground_normal is None and avatar.on_wall
    avatar.move((200, 0))
    until(world, lambda: avatar.position.x > 215)
    assert avatar.ground_normal == pytest.approx((-math.sqrt(0.5),) * 2, abs=0.01)
    assert not avatar.on_wall


@SHAPES
@pytest.mark.requires("one_way")
def test_it_jumps_up_through_one_way_cells_and_drops_back_one_at_a_time(system, shape):
    world, avatar = level(system, ["---", "---", "...", "###"], (1.5, 3), shape)
    assert not avatar.drop_through()
    avatar.jump(560)
    for row in (0, 1, 3):
        world.run(seconds=0.8)
        assert avatar.on_ground and avatar.position.y == pytest.approx(32 * row - 22, abs=1)
        assert avatar.drop_through() == (row < 3) != avatar.on_ground
        world.step()
        assert not world.to_scene().actors[1].shapes[0].ignores_one_way


@SHAPES
def test_it_keeps_to_the_ground_over_the_crests_of_sloped_tiles(system, shape):
    world, avatar = level(system, HILL, (1, 2), shape)
    avatar.move((200, 0))
    while avatar.position.x < 290:
        world.step()
        assert avatar.on_ground and world.time < 3


@pytest.mark.requires("conveyors")
def test_a_conveyor_among_the_tiles_carries_it(system):
    world = system.create_world(gravity=(0, G), units_per_meter=32)
    belt = pp.Tile(">", [[(0, 0), (1, 0), (1, 1), (0, 1)]], surface_velocity=(64, 0))
    world.create_static_actor(pp.Tiles([">>>>##"], 32, [belt]))
    avatar = world.create_avatar(pp.Capsule(12, 44), position=(16, -22))
    world.run(seconds=1)
    assert avatar.position.x == pytest.approx(80, abs=3 * 64 * world.time_step)
    world.run(seconds=1.5)
    assert avatar.position.x == pytest.approx(128, abs=12)


@pytest.mark.parametrize("speed", [80, 260, 440])
def test_a_floor_of_separate_boxes_does_not_slow_it(system, speed, request):
    if (system.name, speed) == ("rapier", 80):
        reason = "Rapier catches on seams, as in flush_tiles"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    world = system.create_world(gravity=(0, G), units_per_meter=32)
    for x in range(16):
        world.create_static_actor(pp.Box((32, 32)), position=(32 * x, 16))
    avatar = world.create_avatar(pp.Box((24, 44)), position=(0, -22.5))
    world.run(steps=10)
    avatar.move((speed, 0))
    world.run(seconds=1)
    # What the last step lost at a seam is given back in the next.
    assert avatar.position.x == pytest.approx(speed, abs=1.1 * speed * world.time_step)
    assert avatar.position.y == pytest.approx(-22, abs=1)


@pytest.mark.parametrize("start", range(0, 30, 12))
def test_a_wall_of_separate_boxes_neither_grounds_it_nor_slows_it(system, start):
    world = system.create_world(gravity=(0, G), units_per_meter=32)
    for y in range(-4, 14):
        world.create_static_actor(pp.Box((32, 32)), position=(46, 32 * y))
    avatar = world.create_avatar(pp.Box((24, 44)), position=(10, start), velocity=(0, -420))
    avatar.move((220, 0))
    speeds = []
    for _ in range(54):
        world.step()
        speeds.append(avatar.velocity.y)
        assert not (avatar.on_ground or avatar.on_ceiling)
    # What the last step lost at a seam is given back in the next.
    assert max(speeds[-2:]) == pytest.approx(G * 0.9 - 420, abs=1.1 * G * world.time_step)


@pytest.mark.parametrize("settings", [{}, {"acceleration": 900, "influence": 1}])
@pytest.mark.parametrize("slope", [0, -0.4])
def test_its_short_cuts_change_nothing(monkeypatch, settings, slope):
    def path():
        world = pp.system("builtin").create_world(gravity=(0, G), units_per_meter=32)
        world.create_static_actor(pp.Box((2000, 32), offset=(0, 16)), rotation=slope)
        avatar = world.create_avatar(
            pp.Capsule(12, 44), pp.AvatarDef(**settings), position=(0, -24)
        )
        places = []
        for step in range(150):
            avatar.move((150 if step < 100 else -90, 0))
            avatar.actor.add_force((avatar.actor.mass, 0))
            if step == 40:
                avatar.jump(480)
            world.step()
            places += [*avatar.position, avatar.on_ground]
        return places

    quick = path()
    monkeypatch.setattr(avatars, "plain_support", lambda *_: (False, None))
    assert quick == pytest.approx(path(), abs=0.05)


def test_an_avatar_stands_for_its_actor_in_any_call():
    world = pp.system("builtin").create_world(gravity=(0, -10))
    floor = world.create_static_actor(pp.Box((20, 1)), position=(0, -0.5))
    player, landings = world.create_avatar(), []
    player.position, player.velocity = (1, 1.9), (0, -2)
    for ignored in (player, [player], iter([player.actor])):
        assert world.nearest((1, 1.9), ignore=ignored).actor is floor
    assert world.distance(player, floor).distance == pytest.approx(1)
    assert world.create_zone(pp.Circle(1), follow=player).follow is player.actor
    assert world.state([player]).velocities.tolist() == [[0, -2]]
    world.on(pp.ContactBegin, landings.append, player)
    world.run(seconds=1)
    [point] = world.contact_points(player, floor)
    assert landings[0].first is player.actor and point.normal.y == pytest.approx(-1)
    assert point.impulse == pytest.approx(player.actor.mass * 10 * world.time_step, rel=0.01)


def test_the_settings_of_a_jump_can_change_while_it_runs():
    world = pp.system("builtin").create_world(gravity=(0, -10))
    floor = world.create_static_actor(pp.Box((20, 1)), position=(0, -0.5))
    with pytest.raises(pp.InvalidValueError, match=r"AvatarDef\(grace_time"):
        world.create_avatar(grace_time=1)
    player = world.create_avatar(position=(0, 0.9))
    player.grace_time, player.jump_speed = 0.5, 3
    world.run(steps=5)
    floor.destroy()
    world.run(seconds=0.4)
    assert player.jump() and player.velocity.y == pytest.approx(3)
