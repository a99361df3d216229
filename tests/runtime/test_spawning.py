"""The built-in engine's short cuts give what the usual way gives, and survive any interrupt."""

import pickle
import sys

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


@pytest.mark.filterwarnings("ignore:The snapshot")
def test_a_game_goes_the_same_without_short_cuts(monkeypatch):
    from physplug.plugin import FastLane
    from physplug_builtin.planar import PlanarDriver

    quick = start()
    log = play(quick)
    extension = PlanarDriver.extension
    monkeypatch.setattr(
        PlanarDriver,
        "extension",
        lambda self, kind: None if kind is FastLane else extension(self, kind),
    )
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
