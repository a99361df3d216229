import base64
import gzip
import struct
import zlib

import pytest
import zstandard
from PIL import Image

import physplug as pp
from physplug import render

GIDS = [0, 4, 0, 1, 1, 1, 0, 1]
PACKED = struct.pack("<8I", *GIDS)
PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstandard.compress}
MIRRORED, UPSIDE_DOWN, DIAGONAL = 1 << 31, 1 << 30, 1 << 29


def layer(gids, more="", inner=""):
    data = f'<data encoding="csv">{",".join(map(str, [*gids, *[0] * (8 - len(gids))]))}</data>'
    return f'<layer name="ground" width="4" height="2" {more}>{inner}{data}</layer>'


def given(**properties):
    listed = "".join(
        f'<property name="{key}" value="{value}"/>' for key, value in properties.items()
    )
    return f"<properties>{listed}</properties>"


def rows_of(path):
    (shape,) = pp.load(path).actors[0].shapes
    return shape.geometry.rows


@pytest.mark.parametrize("form", ["xml", "csv", *PACKERS])
def test_every_encoding_gives_the_same_cells_in_both_notations(level, write, form):
    if form == "xml":
        how, data = {}, "".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for gid in GIDS)
    elif form == "csv":
        how, data = {"encoding": "csv"}, "\n0,4,0,1,\n1,1,0,1\n"
    else:
        how = {"encoding": "base64", "compression": form}
        data = base64.b64encode(PACKERS[form](PACKED)).decode()
    attributes = " ".join(f'{key}="{value}"' for key, value in how.items())
    xml = level(f'<layer width="4" height="2"><data {attributes}>\n {data}\n</data></layer>')
    cells = {"type": "tilelayer", "width": 4, "height": 2, **how}
    cells["data"] = data if form in PACKERS else GIDS
    common = {"width": 4, "height": 2, "tilewidth": 16, "tileheight": 16}
    sets = [{"firstgid": 1, "source": "sets\\set.tsx"}]
    assert rows_of(xml) == ("...#", "##.#")
    assert pp.load(write({**common, "tilesets": sets, "layers": [cells]})) == pp.load(xml)


def test_chunks_of_an_infinite_map_lie_where_they_say_within_their_groups(level, world_of):
    chunks = "".join(
        f'<chunk x="{x}" y="{y}" width="2" height="2">1,0,0,0</chunk>'
        for x, y in [(-4, -2), (6, 2)]
    )
    inner = f'<layer name="far" offsetx="1" width="4" height="2"><data encoding="csv">{chunks}'
    empty = '<layer width="4" height="2"><data encoding="csv"/></layer>'
    layers = f'<group name="g" offsety="100">{inner}</data></layer></group>{empty}'
    world = world_of(level(layers, header='infinite="1"'))
    corners = [(-63, 68), (97, 132)]
    assert all(world.shapes_at((x + 0.5, y + 0.5)) for x, y in corners)
    assert not any(world.shapes_in_box((x - 9, y - 9), (x - 0.5, y + 9)) for x, y in corners)
    assert world.actor("far").description.path == "g"


@pytest.mark.parametrize("flips", range(8))
@pytest.mark.parametrize(("gid", "inside"), [(2, (11, 15.5)), (3, (6.5, 2.5))])
def test_a_flipped_tile_has_a_flipped_shape(level, world_of, flips, gid, inside):
    def flipped(x, y, bits):
        x, y = (y, x) if bits & DIAGONAL else (x, y)
        return 16 + (16 - x if bits & MIRRORED else x), 16 - y if bits & UPSIDE_DOWN else y

    world = world_of(level(layer([0, gid | flips << 29])))
    solid = {bits for bits in range(8) if world.shapes_at(flipped(*inside, bits << 29))}
    # The ball is its own image across the diagonal.
    assert solid == ({flips} if gid == 2 else {flips, flips ^ 1})


def test_a_large_tile_stands_on_its_cell_s_lower_left_corner(level, world_of):
    large = """<tileset firstgid="9" tilewidth="16" tileheight="48"><tileoffset x="2" y="0"/>
      <tile id="5"><image source="pole.png" width="16" height="48"/>
      <objectgroup><object width="4" height="48"/></objectgroup></tile></tileset>"""
    world = world_of(level(large + layer([14, 0, 0, 0, 0, 14 | DIAGONAL])))
    assert world.ray_cast((4, -100), (4, 100)).point.y == pytest.approx(-32, abs=1e-3)
    assert world.ray_cast((100, 18), (0, 18)).point.x == pytest.approx(66, abs=1e-3)


def test_properties_make_tiles_solid_slippery_one_way_or_sensors(level, world_of):
    tiles = f"""<tile id="3">{given(friction=0, sound="crunch")}</tile>
      <tile id="4">{given(oneWay="true")}</tile>
      <tile id="5" type="lava">{given(sensor="true")}</tile>
      <tile id="6">{given(door="red")}</tile>"""
    world = world_of(level(layer([1, 4, 5, 6, 7], inner=given(friction=0.9, depth=3)), tiles=tiles))
    ground = world.actor("ground")
    solid, lava = ground.shapes
    ice, door = solid.geometry.tile(1, 0), solid.geometry.tile(0, 1)
    assert solid.geometry.rows == (f"#{ice.symbol}-.", f"{door.symbol}...")
    assert (solid.material.friction, ice.friction, ice.properties) == (0.9, 0, {"sound": "crunch"})
    assert (door.polygons, door.properties, ground.properties) == (
        (),
        {"door": "red"},
        {"depth": "3"},
    )
    assert (lava.sensor, lava.tags, lava.geometry.rows[0]) == (True, {"lava"}, "...a")


def test_a_layer_says_whether_its_tiles_are_solid(level):
    assert rows_of(level(layer([4, 1], inner=given(solid="true")))) == ("##..", "....")
    with pytest.warns(pp.PhysplugWarning, match="nothing in the map is solid"):
        assert not pp.load(level(layer([4, 1], inner=given(solid="false")))).actors[0].shapes


def test_pictures_show_each_tile_of_the_sheet_flipped_as_it_is(level, tmp_path):
    path = level(layer([1, 4, 4 | MIRRORED, 4 | DIAGONAL | UPSIDE_DOWN]))
    sheet = Image.new("RGB", (32, 64), "blue")
    sheet.paste("red", (16, 16, 32, 32))
    sheet.paste("lime", (24, 16, 32, 24))
    sheet.save(tmp_path / "sets/sheet.png")
    pp.save(pp.load(path), tmp_path / "level.toml")
    render.save(pp.load(tmp_path / "level.toml"), tmp_path / "out.png", seconds=0, size=(640, 320))
    picture = Image.open(tmp_path / "out.png").convert("RGB")
    names = {(0, 0, 255): "b", (255, 0, 0): "r", (0, 255, 0): "g"}
    seen = ["".join(names[picture.getpixel((x, y))] for x in range(40, 640, 80)) for y in (40, 120)]
    assert seen == ["bbrggrgr", "bbrrrrrr"]


@pytest.mark.parametrize("flips", [0, DIAGONAL | MIRRORED])
@pytest.mark.parametrize("sheet", [True, False])
def test_an_emptied_cell_loses_its_picture(level, world_of, write, tmp_path, sheet, flips):
    pygame = pytest.importorskip("pygame")
    path = level(layer([1 | flips, 0, 1, 1, 1 | flips, 1 | flips, 1, 1]))
    if not sheet:
        tile = '<image source="sheet.png" width="16" height="16"/>'
        tile += '<objectgroup><object width="16" height="16"/></objectgroup>'
        collection = '<tileset name="set" tilewidth="16" tileheight="16" columns="0">'
        write(f'{collection}<tile id="0">{tile}</tile></tileset>', "sets/set.tsx")
    Image.new("RGB", (32, 64) if sheet else (16, 16), "blue").save(tmp_path / "sets/sheet.png")
    world = world_of(path)

    def seen():
        surface = pygame.Surface((64, 32))
        world.draw(surface)
        places = [(x, y) for y in (8, 24) for x in (8, 24, 40, 56)]
        return "".join(".#"[surface.get_at(place)[:3] == (0, 0, 255)] for place in places)

    whole = world.snapshot()
    world.actors[0].shapes[0].set_cells({(2, 0): ".", (1, 1): "."})
    assert seen() == "#..##.##"
    world.restore(whole)
    assert seen() == "#.######"
