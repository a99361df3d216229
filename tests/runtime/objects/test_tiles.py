import math
import pickle
import random

import pytest

import physplug as pp
from physplug.geometry import chunks
from physplug.geometry.tiles.cells import Cells

pytestmark = pytest.mark.requires("chains")

HALF = pp.Tile("_", [[(0, 0.5), (1, 0.5), (1, 1), (0, 1)]])
CROSS = pp.Tile(
    "+", [[(0, 0.3), (1, 0.3), (1, 0.6), (0, 0.6)], [(0.2, 0), (0.5, 0), (0.9, 1), (0.4, 1)]]
)


def on_screen(system, rows, **options):
    world = system.create_world(gravity=(0, 1400), units_per_meter=32)
    return world, world.create_static_actor(pp.Tiles(rows, 32), **options).shapes[0]


def slider(world, position, **options):
    box = pp.Box((24, 44))
    return world.create_dynamic_actor(box, position=position, fixed_rotation=True, **options)


def test_a_box_slides_over_a_long_floor_without_a_catch_or_a_second_landing(system):
    world, floor = on_screen(system, ["#" * 70, "#.#" * 23])
    speeds, landings = range(130, 800, 130), []
    apart = pp.Filter(group=-1)
    boxes = [slider(world, (20, -22.5), friction=0, filter=apart) for _ in speeds]
    floor.on(pp.ContactBegin, landings.append)
    world.run(steps=20)
    rest, hop = boxes[0].position.y, 0
    for box, speed in zip(boxes, speeds, strict=True):
        box.velocity = (speed, 0)
    for _ in range(150):
        world.step()
        hop = max(hop, *(rest - box.position.y for box in boxes))
    assert [box.velocity.x for box in boxes] == pytest.approx(speeds, rel=0.01)
    assert hop < 0.5
    assert len(landings) == len(boxes)


def test_a_box_that_is_pressed_to_a_wall_falls_freely(system):
    world, _ = on_screen(system, ["#"] * 40)
    box = slider(world, (-12.2, 30), friction=0)
    world.before_step(lambda _: box.add_force((1400 * box.mass, 0)))
    world.run(seconds=1)
    assert box.velocity.y == pytest.approx(1400, rel=0.01)


@pytest.mark.parametrize("way", [1, -1])
def test_a_box_slides_from_a_floor_onto_a_slope(system, way):
    rows = [" " * (20 - i) + "/" + "#" * i for i in range(12)] + ["#" * 21]
    world = system.create_world(gravity=(0, 1400), units_per_meter=32)
    world.create_static_actor(pp.Tiles(rows, 32, flip=way < 0))
    box = slider(world, (way * 150, 12 * 32 - 22.5), friction=0)
    world.run(steps=20)
    box.velocity, heights = (way * 600, 0), []
    world.after_step(lambda _: heights.append(12 * 32 - 22 - box.position.y))
    world.run(seconds=0.8)
    # It keeps the part of its speed that is along the slope.
    assert max(heights) == pytest.approx(600**2 / 2 / (2 * 1400), abs=600 * world.time_step)


def test_a_sleeper_falls_when_its_cell_goes_and_lands_on_a_new_one(system):
    world, tiles = on_screen(system, ["###", "...", "...", "..."])
    box = slider(world, (48, -22.5))
    world.run(seconds=1.5)
    landings = []
    tiles.on(pp.ContactBegin, landings.append)
    tiles.set_cells({(1, 0): ".", (1, 3): "#"})
    world.run(seconds=1)
    assert box.position.y == pytest.approx(96 - 22, abs=0.7)
    assert [event.second for event in landings] == [box]
    assert tiles.geometry.rows == ("#.#", "...", "...", ".#.")


def test_queries_find_solid_cells_solid(system):
    world, tiles = on_screen(system, ["/" + "#" * 29, *["#" * 30] * 28, "#" * 29 + "."])
    ball = world.create_static_actor(pp.Circle(5), position=(1100, 500)).shapes[0]
    assert world.shapes_at((500, 500)) == world.shapes_at((30, 30)) == [tiles]
    assert world.shapes_at((2, 2)) == world.shapes_at((950, 950)) == []
    assert world.shapes_in_box((400, 400), (420, 420)) == [tiles]
    assert world.shapes_in_box((-50, -50), (2000, 2000)) == [tiles, ball]
    assert world.ray_cast((500, 500), (1200, 500)).shape is ball
    hit = world.ray_cast((8, -100), (8, 100))
    assert (hit.shape, tiles.cell_at(hit.point)) == (tiles, (0, 0))
    assert (*hit.point, *hit.normal) == pytest.approx((8, 24, -(0.5**0.5), -(0.5**0.5)), abs=0.01)
    assert world.shape_cast(pp.Circle(5), (500, 500), (600, 500)).distance == 0
    ball.actor.change_kind("movable").position = 500, 500
    assert world.distance(tiles, ball).distance < 0 > world.nearest((300, 300)).distance
    ball.destroy()
    tiles.set_cell(15, 15, ".")
    assert world.shapes_at((500, 500)) == []
    assert world.ray_cast((500, 500), (1200, 500)).point.x == pytest.approx(512, abs=0.01)


@pytest.mark.requires("sensors")
def test_tiles_that_are_a_sensor_sense_all_through(system):
    world, water = on_screen(system, ["###"] * 20, sensor=True)
    world.create_dynamic_actor(pp.Circle(4), position=(48, -20))
    seen = []
    water.on(pp.SensorEnter, lambda _: seen.append(world.time))
    water.on(pp.SensorLeave, lambda _: seen.append(world.time))
    world.run(seconds=1.2)
    expected = [math.sqrt(2 * drop / 1400) for drop in (16, 664)]
    assert seen == pytest.approx(expected, abs=2 * world.time_step)


def test_the_first_row_is_on_top_whichever_way_y_points():
    tiles = pp.Tiles("#.\n..", offset=(1, 0))
    scene = pp.Scene(actors=[pp.ActorDef(kind="static", shapes=[pp.ShapeDef(tiles)])])
    builtin = pp.system("builtin")
    direct = builtin.create_world(gravity=(0, -10))
    direct.create_static_actor(tiles)
    assert direct.shapes_at((1.5, -0.5))
    assert builtin.create_world(scene).shapes_at((1.5, -0.5))
    assert builtin.create_world(pp.in_pixels(scene, 10)).shapes_at((15, 5))


def test_a_flipped_group_mirrors_tiles(tmp_path):
    (tmp_path / "level.toml").write_text(
        'gravity = [0, -10]\n[[actors]]\nflip = true\nscale = 2\n[[actors.actors]]\nkind = "static"'
        '\nshapes = [{ type = "tiles", rows = """\n  ./\n  ##\n  """ }]'
    )
    world = pp.system("builtin").create_world(pp.load(tmp_path / "level.toml"))
    solid = [bool(world.shapes_at(p)) for p in [(-3.8, -1), (-2.2, -1), (-1, -3), (1, -3)]]
    assert solid == [True, False, True, False]


@pytest.mark.parametrize("seed", range(6))
def test_changed_cells_give_the_outline_of_a_new_grid(seed):
    dice, symbols = random.Random(seed), "...###/\\F7-_+"[: 6 if seed < 2 else None]
    rows = ["".join(dice.choices(symbols, k=19)) for _ in range(9)] + ["#" * 19, "." * 19]
    tiles = pp.Tiles(rows, legend=[HALF, CROSS])
    known = chunks.Chunks().changed(chunks.outlined(Cells(tiles)))
    for _ in range(25):
        cells = {(dice.randrange(19), dice.randrange(11)): dice.choice(symbols) for _ in range(3)}
        before, tiles = tiles, tiles.with_cells(cells)
        known = known.changed(chunks.outlined_again(known, Cells(before), Cells(tiles), cells))
        assert dict(known.items()) == chunks.outlined(Cells(tiles))


def test_rays_end_where_the_cells_turn_solid():
    dice = random.Random(1)
    rows = ["".join(dice.choices("....##/\\F7_+", k=20)) for _ in range(20)]
    world = pp.system("builtin").create_world(gravity=(0, -10))
    tiles = pp.Tiles(rows, (1, 0.5), [HALF, CROSS], rotation=0.3)
    ground = world.create_static_actor(tiles, position=(-10, 3))
    # The same cells, one polygon at a time.
    forms = {tile.symbol: tile.polygons for tile in (*pp.model.tiles.USUAL_TILES, HALF, CROSS)}
    plain = pp.system("builtin").create_world(gravity=(0, -10))
    polygons = [
        pp.Polygon([(column + u, -(row + v) / 2) for u, v in polygon], rotation=0.3)
        for row, symbols in enumerate(rows)
        for column, symbol in enumerate(symbols)
        for polygon in forms.get(symbol, ())
    ]
    plain.create_static_actor(polygons, position=ground.position)
    for _ in range(300):
        start, end = ((dice.uniform(-10, 10), dice.uniform(-5, 5)) for _ in range(2))
        assert bool(world.shapes_at(start)) == bool(plain.shapes_at(start))
        if plain.shapes_at(start):
            assert world.ray_cast(start, end) is None
        else:
            ours, theirs = (each.ray_cast(start, end) for each in (world, plain))
            assert (ours and ours.distance) == pytest.approx(theirs and theirs.distance, abs=1e-3)


def test_a_change_hands_the_engine_as_little_in_a_large_map_as_in_a_small_one():
    def pieces_changed(side):
        tiles = pp.Tiles(["#" * side, *["#..#" * (side // 4), "." * side] * (side // 2)])
        dug = tiles.with_cells({(11, 0): "."})
        known = chunks.Chunks().changed(chunks.outlined(Cells(tiles)))
        changes = chunks.outlined_again(known, Cells(tiles), Cells(dug), [(11, 0)])
        return sum(len(chunk.pieces) for chunk in changes.values())

    assert 0 < pieces_changed(128) <= pieces_changed(32)


def test_changed_cells_last_through_snapshots_files_and_pickles(system, tmp_path):
    world, tiles = on_screen(system, ["#" * 40, "." * 40, "#" * 40])
    tiles.set_cells({(x, 0): "." for x in (1, 2, 12, 30)})
    ball = world.create_dynamic_actor(pp.Circle(8), position=(64, -20), name="ball")
    snapshot = world.snapshot()
    tiles.set_cell(1, 0, "#")
    tiles.set_cell(2, 0, "#")
    world.restore(snapshot)
    pp.save(world.to_scene(), tmp_path / "level.toml")
    stored, switched = on_screen(system, ["#"])[0], pickle.loads(pickle.dumps(world))
    stored.restore(pp.load_snapshot(snapshot.to_bytes()))
    switched.switch_backend("builtin")
    loaded = system.create_world(pp.load(tmp_path / "level.toml"))
    for each in (world, stored, switched, loaded):
        each.run(seconds=0.6)
        assert each.actor(ball.name).position.y == pytest.approx(56, abs=0.7)
        each.actors[0].shapes[0].set_cells({(1, 2): ".", (2, 2): "."})
        each.run(seconds=0.5)
        assert each.actor(ball.name).position.y > 150


def test_a_new_material_holds_for_every_chunk_and_all_go_with_the_shape(system):
    world, tiles = on_screen(system, ["#." * 30])
    balls = [world.create_dynamic_actor(pp.Circle(8), position=(x, -100)) for x in (16, 1872)]
    tiles.material.restitution = 1
    world.run(seconds=0.5)
    assert all(ball.velocity.y < 0 for ball in balls)
    tiles.destroy()
    world.run(seconds=1.5)
    assert all(ball.position.y > 100 for ball in balls)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda w, t: pp.Tiles(["#x"]), "column 1 of row 0 is 'x'"),
        (lambda w, t: pp.Tiles([[0, 2]]), "column 1 of row 0 is 2"),
        (lambda w, t: pp.Tiles([]), "must hold a cell"),
        (lambda w, t: pp.Tiles(["#" * 5000] * 5000), "beyond the limit"),
        (lambda w, t: pp.Tile("a", [[(0, 0), (32, 0), (0, 32)]]), "outside the cell"),
        (lambda w, t: t.set_cells({(0, 0): ".", (2, 0): "#"}), "column must be"),
        (lambda w, t: t.set_cell(0, 0, "##"), "none of"),
        (lambda w, t: t.actor.change_kind("dynamic"), "static or movable"),
        (lambda w, t: w.create_dynamic_actor(t.geometry), "static or movable"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(call, words):
    world, tiles = on_screen(pp.system("builtin"), ["##"])
    before = world.to_scene()
    with pytest.raises(pp.InvalidValueError, match=words):
        call(world, tiles)
    assert world.to_scene() == before


def expect_a_bump(system, request):
    if system.name == "rapier":
        reason = "Rapier bumps where two meshes meet"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))


@pytest.mark.parametrize("other", ["i", pytest.param("-", marks=pytest.mark.requires("one_way"))])
def test_a_box_slides_over_the_borders_between_unlike_cells(system, other, request):
    expect_a_bump(system, request)
    world = system.create_world(gravity=(0, 1400), units_per_meter=32)
    springy = pp.Tile("i", [[(0, 0), (1, 0), (1, 1), (0, 1)]], friction=0.01)
    world.create_static_actor(pp.Tiles([f"###{other * 3}" * 10], 32, [springy]))
    speeds, apart = range(100, 700, 70), pp.Filter(group=-1)
    boxes = [slider(world, (20, -22.5), friction=0, filter=apart) for _ in speeds]
    world.run(steps=20)
    rest, hop = boxes[0].position.y, 0
    for box, speed in zip(boxes, speeds, strict=True):
        box.velocity = (speed, 0)
    for _ in range(120):
        world.step()
        hop = max(hop, *(abs(rest - box.position.y) for box in boxes))
    # A catch stops a box dead. Where one surface dips under the other it only loses a little.
    assert all(box.velocity.x > 0.75 * speed for box, speed in zip(boxes, speeds, strict=True))
    assert hop < 1.5


def test_a_cell_has_its_own_friction(system, request):
    expect_a_bump(system, request)
    world = system.create_world(gravity=(0, 1400), units_per_meter=32)
    ice = pp.Tile("i", [[(0, 0), (1, 0), (1, 1), (0, 1)]], friction=0)
    world.create_static_actor(pp.Tiles(["i" * 10 + "#" * 10], 32, [ice]))
    box = slider(world, (20, -22.2), velocity=(400, 0))
    world.run(seconds=2)
    # It starts to rub somewhere along its own width.
    assert box.position.x == pytest.approx(320 + 400**2 / (2 * 0.5 * 1400), abs=12 + 400 / 60)


@pytest.mark.parametrize("error", [KeyboardInterrupt, pp.InvalidValueError])
def test_a_change_that_is_cut_short_is_undone(monkeypatch, error):
    world = pp.system("builtin").create_world(gravity=(0, -10))
    (tiles,) = world.create_static_actor(pp.Tiles(["#" + "." * 20])).shapes
    kind = type(world._core.sim.driver)

    def fail(*_):
        monkeypatch.undo()
        raise error

    monkeypatch.setattr(kind, "add_shape", fail)
    with pytest.raises(error):
        tiles.set_cells({(0, 0): "/", (20, 0): "#"})
    assert tiles.geometry.rows == ("#" + "." * 20,)
    assert world.ray_cast((0.1, 1), (0.1, -2)).distance == pytest.approx(1)
    assert world.ray_cast((20.5, 1), (20.5, -2)) is None
