"""The built-in engine's short cuts give what the usual way gives, and survive any interrupt."""

import pickle
import sys
from functools import partial

import pytest

import physplug as pp

BALL = pp.Circle(4)


def start(backend="builtin"):
    world = pp.system(backend).create_world(gravity=(0, 900), units_per_meter=30)
    world.create_static_actor(pp.Tiles(["#" * 40] * 2, 30), position=(-300, 30), tags="ground")
    return world


def shoot(world, i, **options):
    place = {"position": (20 * i, -3 * i), "velocity": (50, 10 * i), "rotation": 0.1 * i}
    return world.create_dynamic_actor(
        BALL, **place, tags="shot", restitution=0.5, user_data=i, **options
    )


def play(world):
    log, shots = [], []
    world.record_events = True
    for i in range(90):
        if i < 25:
            shots.append(shoot(world, i))
        if i % 7 == 6:
            shots[0].add_force((0, 1e5))  # which must not reach the next actor to get its id
            shots.pop(0).destroy()
        if i == 40:
            world.create_static_actor(pp.Box((2000, 60)), sensor=True).shapes[0].sensor = False
            world.actors[-1].shapes[0].sensor = shots[0].shapes[0].sensor = True
        if i == 50:
            world.restore(world.snapshot())
        world.step()
        for event in world.events:
            names = type(event).__name__, event.first.user_data, event.second.user_data
            log.append((i, *names, round(getattr(event, "impulse", 0), 2)))
    return log


@pytest.fixture
def close_the_lane(monkeypatch):
    from physplug.plugin import FastLane
    from physplug_builtin.driver import EngineDriver

    def extension(self, kind, usual=EngineDriver.extension):
        return None if kind is FastLane else usual(self, kind)

    return lambda: monkeypatch.setattr(EngineDriver, "extension", extension)


def menagerie(dimensions):
    """Actors of many sorts, each made twice, pushed about, and half of them destroyed."""
    world = pp.system("builtin").create_world(gravity=(0, 90, 0)[:dimensions], units_per_meter=30)
    ball = pp.Circle(4) if dimensions == 2 else pp.Sphere(4)
    box, spin = pp.Box((9, 5, 7)[:dimensions]), 2 if dimensions == 2 else (1, 2, 3)
    rubber, ice = world.create_material(restitution=0.9), pp.MaterialDef(friction=0, name="ice")
    sorts = [
        ((box, ball), {"angular_velocity": spin, "density": 3}),
        (([pp.ShapeDef(box, ice), ball],), {"material": rubber}),
        ((pp.ShapeDef(ball, sensor=True), box), {"tags": ["a", "b"], "properties": {"hp": 3}}),
        ((ball,), {"sensor": True, "mass": 2}),
        ((box,), {"one_way": True, "material": ice}),
        ((), {"enabled": False}),
    ]
    for i, (shapes, options) in enumerate(2 * sorts):
        position = (40 * i, i, -i)[:dimensions]
        actor = world.create_dynamic_actor(*shapes, position=position, name=f"n{i}", **options)
        actor.add_impulse((0.5, -0.25, 0.1)[:dimensions], (40 * i + 2, 3, 1)[:dimensions])
        actor.add_force((1, 2, 3)[:dimensions], position)
        rubber.friction = i / 10
    wall = world.create_static_actor(position=(0, 99, 0)[:dimensions])
    wall.create_shape(box, material=rubber, user_data="mine")
    for actor in world.actors[:6]:
        actor.destroy()
    world.step()
    rubber.density, world.material("ice").restitution = 5, 0.25
    return world


@pytest.mark.parametrize("dimensions", [2, 3])
def test_actors_of_any_sort_are_the_same_without_short_cuts(close_the_lane, dimensions):
    quick = menagerie(dimensions)
    close_the_lane()
    for one, other in zip(quick.actors, menagerie(dimensions).actors, strict=True):
        motion = {"position": (0, 0), "rotation": 0, "velocity": (0, 0), "angular_velocity": 0}
        assert one.description.replace(**motion) == other.description.replace(**motion)
        for name in motion:
            assert getattr(one, name) == pytest.approx(getattr(other, name), rel=1e-5, abs=1e-6)
        assert [s.user_data for s in one.shapes] == [s.user_data for s in other.shapes]


def test_shapes_take_the_lowest_free_ids_as_a_restored_world_does():
    world = start()
    for actor in [world.create_dynamic_actor(BALL, BALL, BALL) for _ in range(9)][::-2]:
        actor.destroy()
    made = [world.create_dynamic_actor(*[BALL] * 4, position=(x, -99)) for x in range(0, 100, 20)]
    assert [world.shapes_at(actor.position) for actor in made] == [list(a.shapes) for a in made]


@pytest.mark.filterwarnings("ignore:The snapshot")
def test_a_game_goes_the_same_without_short_cuts(close_the_lane):
    quick = start()
    log = play(quick)
    close_the_lane()
    usual = start()
    assert play(usual) == log
    assert {entry[1] for entry in log} >= {"ContactBegin", "ContactEnd", "SensorEnter"}
    assert usual.to_scene() == quick.to_scene()


def test_actors_from_one_mould_share_nothing_that_changes():
    world = start()
    *_, one, other = (shoot(world, i) for i in range(4))
    one.tags, one.gravity_scale, one.shapes[0].material.density = "spent", 0, 3
    assert (other.tags, other.gravity_scale, other.user_data) == ({"shot"}, 1, 3)
    assert one.mass == pytest.approx(3 * other.mass) and shoot(world, 4).mass == other.mass
    assert pickle.loads(pickle.dumps(world)).to_scene() == world.to_scene()


@pytest.mark.parametrize(
    "bad", [{"position": (0, float("nan"))}, {"velocity": 3}, {"rotation": "up"}]
)
def test_a_bad_place_is_refused_all_the_same(bad):
    world = start()
    for _ in range(3):
        world.create_dynamic_actor(BALL)
    with pytest.raises(pp.InvalidValueError, match=next(iter(bad))):
        world.create_dynamic_actor(BALL, **bad)
    assert len(world.actors) == 4 and len(world.shapes_at((0, 0))) == 3


def test_options_are_read_afresh_if_they_may_have_changed():
    class Belt:
        speed = 1

        def __iter__(self):
            return iter((self.speed, 0))

    world, belt = start(), Belt()
    for belt.speed in (1, 2, 3):
        [shape] = world.create_static_actor(BALL, surface_velocity=belt).shapes
        assert shape.surface_velocity == (belt.speed, 0)
    for geometry in (BALL, pp.Tiles("#")):
        assert world.create_static_actor(geometry, tags=iter("ab")).tags == {"a", "b"}


def cut_short(call, point):
    """Raises at the start of the `point`th function, or after as many calls into C."""

    def watch(frame, event, _):
        nonlocal point
        if event in ("call", "c_return") and frame.f_code is not cut_short.__code__:
            point -= 1
            if point == 0:
                raise KeyboardInterrupt

    try:
        sys.setprofile(watch)
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return False


@pytest.mark.parametrize("destroys", [False, True])
def test_an_interrupt_at_any_point_leaves_the_world_whole(destroys):
    for point in range(1, 1000):
        world, open_pairs = start(), []
        world.on(pp.ContactBegin, lambda e, pairs=open_pairs: pairs.append(e.first), "shot")
        world.on(pp.ContactEnd, lambda e, pairs=open_pairs: pairs.remove(e.first), "shot")
        made = [
            world.create_dynamic_actor(BALL, position=(x, 26), tags="shot") for x in (0, 20, 40, 60)
        ]
        made[0].destroy()
        world.find_actors(tag="shot")
        world.run(steps=3)
        engine = world.native

        def spawn(x=80, world=world):
            world.create_dynamic_actor(BALL, position=(x, 26), tags="shot")

        was_cut = cut_short(made[1].destroy if destroys else spawn, point)
        spawn(100)
        spawn(120)
        world.run(steps=3)
        shots = world.find_actors(tag="shot")
        assert len(shots) in ((4, 5) if destroys else (5, 6)) and world.native is engine
        assert made[1].alive == (made[1] in shots) and list(world.actors[1:]) == shots
        assert [shape.actor for shape in world.shapes_in_box((-9, 0), (200, 25))] == shots
        assert len(open_pairs) == len(shots) and set(open_pairs) == set(shots)
        if not was_cut:
            break
    assert point > 10


@pytest.mark.parametrize("what", ["spawn", "destroy", "attach"])
def test_an_interrupt_leaves_no_half_of_an_actor_or_a_shape(what):
    for point in range(1, 1000):
        world = pp.system("builtin").create_world(gravity=(0, 0), record_events=True)
        rubber, engine = world.create_material(), world.native
        old = world.create_movable_actor(BALL, BALL, material=rubber)
        calls = {
            "spawn": partial(world.create_movable_actor, BALL, BALL, material=rubber),
            "destroy": old.destroy,
            "attach": partial(old.create_shape, BALL, material=rubber),
        }
        was_cut = cut_short(calls[what], point)
        shapes = [shape for actor in world.actors for shape in actor.shapes]
        assert len(shapes) in (2, {"spawn": 4, "destroy": 0, "attach": 3}[what])
        assert world.shapes_at((0, 0)) == shapes == world.find_shapes()
        rubber.friction = 0.1
        sensor = world.create_dynamic_actor(BALL, sensor=True)
        world.step()
        assert len(world.events) == len(shapes) and world.native is engine and sensor.alive
        if not was_cut:
            break
    assert point > 10
