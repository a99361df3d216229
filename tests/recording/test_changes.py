"""A frame's scene is the world as it was, whatever has changed, come or gone."""

import pickle
import tracemalloc

import numpy as np
import pytest

import physplug as pp
from physplug import render
from physplug.compare import Recorder, first_difference, load_recording, record
from physplug.recording import frames


def changing_world():
    """Returns it with a list of changes, which are made one a step."""
    world = pp.system("builtin").create_world(gravity=(0, -10))
    steel = world.create_material(friction=0.3, name="steel")
    level = world.create_static_actor(position=(0, -9))
    tiles = [level.create_shape(pp.Box((1, 1), offset=(x, 0)), material=steel) for x in range(4)]
    ball = world.create_dynamic_actor(pp.Circle(0.5), name="ball")
    hinge = world.create_joint(pp.Revolute(anchor=(1, 0)), ball)
    start = world.snapshot()
    return world, [
        lambda: setattr(world, "gravity", (0, -1)),
        lambda: level.create_shape(pp.Circle(2)),
        lambda: (tiles[0].destroy(), tiles[2].destroy()),
        lambda: setattr(steel, "friction", 0.9),
        lambda: setattr(ball, "mass", 7),
        lambda: setattr(ball, "name", "bob"),
        lambda: setattr(hinge, "motor", pp.Motor(speed=2, max_effort=5)),
        lambda: setattr(hinge, "limits", (-1, 1)),
        lambda: world.create_dynamic_actor(pp.Circle(0.1), position=(9, 9), name="late"),
        lambda: world.actor("late").create_shape(pp.Box((1, 2))),
        lambda: world.create_zone(pp.Circle(1), position=(20, 0), velocity=(60, 0)),
        lambda: world.add_affector(pp.Drag(linear=1), zone=world.zones[0]),
        lambda: world.zones[0].destroy(),
        lambda: setattr(world, "substeps", 3),
        lambda: ball.destroy(),
        lambda: world.restore(start),
    ]


def alike(one, other):
    if isinstance(one, pp.Scene | pp.ActorDef | pp.ZoneDef):
        return all(alike(getattr(one, f), getattr(other, f)) for f in one.__struct_fields__)
    if isinstance(one, tuple):
        return len(one) == len(other) and all(map(alike, one, other))
    return one == (pytest.approx(other) if isinstance(other, float) else other)


@pytest.mark.parametrize("sparse", [False, True])
def test_every_change_is_in_its_frame(tmp_path, monkeypatch, sparse):
    for module in ("archive", "recording"):
        monkeypatch.setattr(f"physplug.recording.{module}.is_sparse", lambda *_: sparse)
    world, changes = changing_world()
    scenes = [world.to_scene()]
    with Recorder(world, tmp_path / "run.npz"):
        for change in changes:
            change()
            world.step()
            scenes.append(world.to_scene())
    load_recording(tmp_path / "run.npz").save(tmp_path / "again.npz")
    recording = pickle.loads(pickle.dumps(load_recording(tmp_path / "again.npz")))
    for frame in (*range(len(scenes)), 5, 2):
        assert alike(recording.scene_at(frame), scenes[frame]), frame


def test_a_change_takes_room_for_itself_alone():
    world = pp.system("builtin").create_world()
    level = world.create_static_actor()
    tiles = [level.create_shape(pp.Box((1, 1), offset=(x, 0))) for x in range(100)]
    world.before_step(lambda world: tiles.pop(10).destroy())
    changes = record(world, steps=20).changes
    assert [(change.removed, change.put) for change in changes] == [((10,), ())] * 20


def test_a_picture_shows_the_shapes_of_its_frame(tmp_path):
    world = pp.system("builtin").create_world(window=((-5, -5), (5, 5)))
    level = world.create_static_actor()
    red = level.create_shape(pp.Circle(1), style=pp.Style(fill="#ff0000"))
    swap = {
        1: lambda: level.create_shape(pp.Circle(2), style=pp.Style(fill="#0000ff")),
        2: red.destroy,
    }
    world.before_step(lambda world: swap.get(world.steps, list)())
    recording, seen = record(world, steps=3), []
    for time in recording.times:
        render.save(recording, tmp_path / "a.svg", seconds=time)
        picture = (tmp_path / "a.svg").read_text("utf-8")
        seen.append([name for name in ("#ff0000", "#0000ff") if f'fill="{name}"' in picture])
    assert seen == [["#ff0000"], ["#ff0000"], ["#ff0000", "#0000ff"], ["#0000ff"]]


def bullets():
    world = pp.system("builtin").create_world()

    def fire(world):
        world.create_dynamic_actor(pp.Circle(0.05), velocity=(20, 0))
        if len(world.actors) > 3:
            world.actors[0].destroy()

    world.before_step(fire)
    return world


def test_memory_and_files_grow_with_the_living_alone(tmp_path, monkeypatch):
    dense = record(bullets(), steps=50)
    monkeypatch.setattr(frames, "_MOST_IDLE_CELLS", 0)

    def peak(steps):
        tracemalloc.start()
        try:
            record(bullets(), steps=steps).save(tmp_path / f"{steps}.npz")
            load_recording(tmp_path / f"{steps}.npz").scene_at(-1)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(50)
    assert peak(600) < 5 * peak(150)
    with np.load(tmp_path / "600.npz") as archive:
        assert len(archive["positions"]) <= 3 * 601
    assert first_difference(dense, load_recording(tmp_path / "50.npz"), tolerance=0) is None
