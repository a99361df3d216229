import math
from xml.etree import ElementTree

import pytest

import physplug as pp

SOLID = '<properties><property name="bodyType" value="Static"/></properties>'


def objects(*listed, inner=SOLID):
    return f'<objectgroup name="things">{inner}{"".join(listed)}</objectgroup>'


def test_each_kind_of_object_has_its_shape_about_its_own_origin(level, world_of):
    marks = ["", "<ellipse/>", "<capsule/>", '<polygon points="0,0  20,0 0,10"/>']
    marks += ['<polyline points="0,0 20,10"/>', "<point/>", "<text>Exit</text>"]
    size = 'y="5" width="20" height="10" rotation="90"'
    listed = [f'<object x="{100 * i}" {size}>{mark}</object>' for i, mark in enumerate(marks)]
    world = world_of(level(objects(*listed)))
    # A quarter turn clockwise takes (x, y) to (-y, x).
    hits = [world.ray_cast((100 * i - 2, 99), (100 * i - 2, -99)) for i in range(7)]
    reach = [20, 10 + 10 * 0.8, 15 + 4, 16, 4]
    # An ellipse has 24 sides, whose middles lie 0.9% within it.
    assert hits[5:] == [None, None]
    assert [hit.point.y - 5 for hit in hits[:5]] == pytest.approx(reach, rel=0.009)
    assert [actor.position for actor in world.actors] == [(100 * i, 5) for i in range(7)]
    assert world.actors[6].description.labels[0].text == "Exit"


def test_a_tile_object_is_flipped_scaled_and_then_turned_about_its_lower_left(level, world_of):
    placed = f'<object gid="{2 | 1 << 31}" x="100" y="100" width="64" height="32" rotation="90"/>'
    (shape,) = world_of(level(objects(placed, inner=""))).actors[0].shapes
    corners = sorted(shape.actor.to_world(vertex) for vertex in shape.geometry.vertices)
    expected = [(100, 100), (100, 132), (108, 100)]
    assert sorted((round(x, 4), round(y, 4)) for x, y in corners) == expected
    assert not shape.sensor


def test_an_object_that_asks_for_no_body_only_senses(level):
    ball = (
        '<object><properties><property name="bodyType" value="dynamic"/>{}</properties>{}</object>'
    )
    tuned = """<property name="density" value="2.0"/><property name="maskBits" value="6"/>
      <property name="Bounce" type="float" value=".5"/>
      <property name="fixed_rotation" type="bool" value="true"/>"""
    area = '<object id="7" name="exit" type="Goal" width="8" height="8"/>'
    round_one = ball.format(tuned, "<ellipse/>").replace(
        "<object>", '<object width="32" height="32">'
    )
    world = pp.system("builtin").create_world(pp.load(level(objects(area, round_one, inner=""))))
    goal, ball = world.actors
    assert (goal.name, goal.tags, goal.properties, goal.kind) == (
        "exit",
        {"Goal"},
        {"id": 7},
        "static",
    )
    assert goal.shapes[0].sensor
    (shape,) = ball.shapes
    assert (shape.material.restitution, shape.filter.mask, ball.fixed_rotation) == (0.5, 6, True)
    assert ball.mass == pytest.approx(2 * math.pi)  # a tile is a metre


@pytest.mark.parametrize("notation", ["xml", "json"])
def test_properties_come_from_class_tile_template_and_object_in_that_order(level, write, notation):
    def listed(source, names):
        return "".join(f'<property name="{name}" value="{source}"/>' for name in names)

    members = [{"name": name, "type": "string", "value": "class"} for name in "abcd"]
    members.append({"name": "loot", "type": "class", "propertyType": "Loot", "value": {"gold": 5}})
    loot = [{"name": "gold", "type": "float", "value": 1}]
    loot.append({"name": "glow", "type": "color", "value": "#80ff0000"})
    classes = [{"name": "Chest", "members": members}, {"name": "Loot", "members": loot}]
    write({"propertyTypes": [each | {"type": "class"} for each in classes]}, "game.tiled-project")
    write(
        '<template><tileset firstgid="3" source="../sets/set.tsx"/><object name="chest" gid="6" '
        f'width="8" height="8" rotation="45"><properties>{listed("template", "cd")}'
        '<property name="script" type="file" value="open.lua"/></properties></object></template>',
        "kinds/chest.tx",
    )
    tile = f'<tile id="3" type="Chest"><properties>{listed("tile", "bcd")}</properties></tile>'
    own = f"<properties>{listed('object', 'd')}</properties>"
    placed = (
        f'<object id="4" template="kinds/chest.tx" x="3" width="20" rotation="0">{own}</object>'
    )
    path = level(f"<group>{objects(placed)}</group>", tiles=tile)
    if notation == "json":
        placed = {"id": 4, "template": "kinds/chest.tx", "x": 3, "width": 20, "rotation": 0}
        placed["properties"] = [{"name": "d", "type": "string", "value": "object"}]
        layer = {"type": "objectgroup", "name": "Collisions", "objects": [placed]}
        path = write({"tilewidth": 16, "tileheight": 16, "layers": [layer]})
    (chest,) = pp.load(path).actors
    assert chest.properties == {
        "id": 4,
        "a": "class",
        "b": "tile",
        "c": "template",
        "d": "object",
        "loot.gold": 5.0,
        "loot.glow": (255, 0, 0, 128),
        "script": "kinds/open.lua",
    }
    assert (chest.name, chest.tags, chest.rotation) == ("chest", ("Chest",), 0)
    assert chest.shapes[0].geometry == pp.Box((20, 8), offset=(10, -4))


def test_the_map_sets_its_units_and_an_object_may_be_an_avatar(level, world_of):
    settings = '<property name="pixelsPerMeter" value="50"/><property name="gravity" value="900"/>'
    gait = '<properties><property name="avatar.jump_speed" value="300"/></properties>'
    hero = f'<object name="hero" width="10" height="20">{gait}</object>'
    world = world_of(level(f"<properties>{settings}</properties>{objects(hero, inner='')}"))
    assert (world.units_per_meter, world.gravity) == (50, (0, 900))
    assert world.avatar("hero").actor.description.avatar.jump_speed == 300


@pytest.mark.parametrize(("name", "count", "dynamic"), [("sandbox", 114, 2), ("sandbox2", 103, 2)])
def test_a_real_game_s_objects_are_where_its_file_puts_them(shared, name, count, dynamic):
    path = shared / "tiled" / f"{name}.tmx"
    world = pp.system("builtin").create_world(pp.load(path))
    by_id = {actor.properties["id"]: actor for actor in world.actors}
    assert (len(by_id), sum(actor.kind == "dynamic" for actor in world.actors)) == (count, dynamic)
    for element in ElementTree.parse(path).iter("object"):
        given = element.attrib
        if "template" in given:
            given = ElementTree.parse(path.parent / given["template"]).find("object").attrib | given
        x, y, width, height = (float(given[key]) for key in ("x", "y", "width", "height"))
        arm = pp.Vec2(width / 2, -height / 2 if "gid" in given else height / 2)
        middle = arm.rotated(math.radians(float(given.get("rotation", 0)))) + pp.Vec2(x, y)
        actor = by_id[int(given["id"])]
        box = actor.shapes[0].geometry
        assert (*actor.to_world(box.offset), *box.size) == pytest.approx((*middle, width, height))
