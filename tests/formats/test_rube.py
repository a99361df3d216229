import json
import math
import struct
from pathlib import Path

import pytest

import physplug as pp
from physplug.formats import load
from physplug.geometry.mass import mass_of
from physplug.model.description import Color
from physplug.model.errors import PhysplugWarning
from physplug.model.geometry import Chain, Circle, Polygon, Segment

SAMPLES = Path(__file__).with_name("samples")
EXPORT = json.loads((SAMPLES / "export.json").read_bytes())
EDITOR = json.loads((SAMPLES / "editor.rube").read_bytes())
TRIANGLE = {"x": [0, 1, 0], "y": [0, 0, 1]}


def placing(*objects):
    return {"metaworld": {"metaobject": list(objects)}}


def test_what_is_missing_is_zero_but_for_the_exceptions(read):
    scene = read({"body": [{"type": 2, "fixture": [{"circle": {"radius": 1}}]}]})
    (actor,) = scene.actors
    assert (scene.gravity, scene.time_step, scene.skin) == ((0, 0), 1 / 60, 0.0075)
    assert (scene.sleep, scene.continuous) == (False, False)
    assert (actor.gravity_scale, actor.can_sleep, actor.enabled) == (1, True, True)
    assert actor.sleeping
    (shape,) = actor.shapes
    assert (shape.material.density, shape.material.friction) == (0, 0)
    assert (shape.filter.category, shape.filter.mask) == (1, 65535)


def test_solver_settings_go_to_box2d_when_they_are_unusual(read):
    assert read(EXPORT).backend_options == {}
    scene = read(EXPORT | {"velocityIterations": 20, "subStepping": True})
    assert scene.backend_options == {"box2d": {"velocity_iterations": 20, "sub_stepping": True}}


def test_inertia_is_given_about_the_origin(read):
    body = {"type": 2, "massData-mass": 2, "massData-center": {"x": 3, "y": 0}, "massData-I": 23}
    free, fixed = read({"body": [body, body | {"fixedRotation": True}]}).actors
    assert mass_of(free) == (2, (3, 0), 5)
    assert mass_of(fixed).inertia == 0


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        ({"circle": {"center": {"x": 1, "y": 2}, "radius": 3}}, Circle(3, offset=(1, 2))),
        ({"polygon": {"vertices": {"x": [0, 1], "y": [0, 2]}}}, Segment((0, 0), (1, 2))),
        ({"edge": {"vertex1": 0, "vertex2": {"x": 1, "y": 2}}}, Segment((0, 0), (1, 2))),
        ({"chain": {"vertices": TRIANGLE}}, Chain([(0, 0), (1, 0), (0, 1)])),
        ({"loop": {"vertices": TRIANGLE}}, Chain([(0, 0), (1, 0), (0, 1)], closed=True)),
        (
            {
                "chain": {
                    "vertices": {"x": [0, 1, 0, 0], "y": [0, 0, 1, 0]},
                    "nextVertex": {"x": 1, "y": 0},
                    "prevVertex": {"x": 0, "y": 1},
                }
            },
            Chain([(0, 0), (1, 0), (0, 1)], closed=True),
        ),
    ],
)
def test_every_shape(read, fixture, expected):
    assert read({"body": [{"fixture": [fixture]}]}).actors[0].shapes[0].geometry == expected


def test_names_paths_planes_and_properties_are_kept(read):
    properties = [
        {"name": "n", "int": 3},
        {"name": "f", "float": 2},
        {"name": "s", "string": "3F800000"},
        {"name": "b", "bool": False},
        {"name": "v", "vec2": 0},
        {"name": "c", "color": [1, 2, 3, 4]},
    ]
    body = {"name": "hero", "path": "cast/", "customProperties": properties}
    scene = read({"body": [body], "collisionbitplanes": {"names": ["walls", "cast"]}})
    (actor,) = scene.actors
    assert (actor.name, actor.path, scene.category_names) == ("hero", "cast/", ("walls", "cast"))
    assert list(actor.properties.values()) == [3, 2.0, "3F800000", False, (0, 0), (1, 2, 3, 4)]
    assert [type(actor.properties[key]) for key in "nfc"] == [int, float, Color]


def test_properties_reach_the_live_actor_shape_and_joint(read):
    def marked(role):
        return {"customProperties": [{"name": "role", "string": role}]}

    door = {"type": 2, "fixture": [{"circle": {"radius": 1}} | marked("knob")]} | marked("door")
    hinge = {"type": "revolute", "name": "top", "bodyB": 1} | marked("hinge")
    world = pp.system("builtin").create_world(read({"body": [{}, door], "joint": [hinge]}))
    (actor,) = world.find_actors(properties={"role": "door"})
    assert world.find_shapes(properties={"role": "knob"}) == list(actor.shapes)
    assert world.find_joints(name="top")[0].properties == {"role": "hinge"}


def test_images_keep_their_corners_and_gl_arrays(read):
    given = {"body": -1, "corners": TRIANGLE, "colorTint": [9, 8, 7, 6], "glDrawElements": [0, 2]}
    given |= {"glVertexPointer": [1, "40000000"], "glTexCoordPointer": [0, 1]}
    (image,) = read({"body": [], "image": [given]}).images
    assert (image.actor, image.tint, image.corners) == (
        None,
        (9, 8, 7, 6),
        ((0, 0), (1, 0), (0, 1)),
    )
    assert (image.gl_vertices, image.gl_texture_coordinates) == ((1, 2), (0, 1))
    assert image.gl_indices == (0, 2)


def with_floats(value, convert):
    if isinstance(value, dict):
        return {key: with_floats(item, convert) for key, item in value.items()}
    if isinstance(value, list):
        return [with_floats(item, convert) for item in value]
    return convert(struct.pack(">f", value)) if isinstance(value, float) else value


def assert_hex_reads_as_decimal(read, data):
    decimal = with_floats(data, lambda bits: struct.unpack(">f", bits)[0])
    assert read(with_floats(data, lambda bits: bits.hex().upper())) == read(decimal)


def test_hex_floats_stand_for_any_number(read):
    assert read({"gravity": {"x": "3F800000", "y": "C1200000"}}).gravity == (1, -10)
    assert_hex_reads_as_decimal(read, EXPORT)


def test_real_exports_read_the_same_in_hex(read, shared):
    for name in ("palm", "truck", "joints", "rube"):
        data = json.loads((shared / f"scenes/rube/{name}.json").read_bytes())
        assert_hex_reads_as_decimal(read, data)


def test_an_editor_file_refers_by_id():
    assert load(SAMPLES / "editor.rube") == load(SAMPLES / "export.json")


def test_a_line_with_a_radius_is_boxes_and_circles_as_in_an_export(read):
    line = {"shapes": [{"type": "line", "radius": 1}], "vertices": {"x": [0, 4], "y": [0, 0]}}
    (actor,) = read({"metaworld": {"metabody": [{"id": 1, "fixture": [line]}]}}).actors
    box = Polygon([(0, -1), (4, -1), (4, 1), (0, 1)])
    assert [shape.geometry for shape in actor.shapes] == [box, Circle(1), Circle(1, offset=(4, 0))]


def test_a_scaled_flipped_instance_has_the_computed_poses(read, write):
    write(EDITOR, "parts/cart.rube")
    placed = {"position": {"x": 10, "y": 20}, "angle": math.pi / 2, "scale": 2, "flip": True}
    scene = read(placing({"file": "parts/cart.rube"}, {"file": "parts\\cart.rube", **placed}))
    # (x, y) is flipped to (-x, y), doubled, turned to (-2y, -2x) and moved.
    cart, wheel = scene.actors[4:]
    assert (*cart.position, cart.rotation) == pytest.approx((8.5, 24, math.pi / 2 - 0.125))
    assert (*wheel.position, wheel.shapes[0].geometry.radius) == pytest.approx((9.5, 24, 0.5))
    assert mass_of(cart).mass == pytest.approx(4 * mass_of(scene.actors[1]).mass)
    axle = scene.joints[1]
    assert (axle.first, axle.second, axle.joint.local_anchors) == (4, 5, ((0, -1), (0, 0)))
    assert (axle.joint.reference_angle, axle.joint.motor.speed) == (0.125, 1.5)
    image = scene.images[1]
    assert (image.actor, image.file, image.flip, image.scale) == (4, "parts/cart.png", True, 1)


def test_an_instance_that_includes_itself_is_refused(refusal, write):
    write(placing({"file": "a.rube"}), "b.rube")
    message = refusal(placing({"file": "b.rube"}), "a.rube")
    assert message.startswith("metaworld.metaobject[0].file: b.rube: ")
    assert message.endswith("a.rube: the file includes itself.")


@pytest.mark.parametrize(
    ("name", "cause"), [("https://example.invalid/a.rube", "URL"), ("gone.rube", "no such file")]
)
def test_an_instance_is_a_local_file(refusal, name, cause):
    assert cause in refusal(placing({"file": name}))


def test_an_unknown_key_is_warned_of_once(read):
    with pytest.warns(PhysplugWarning) as caught:
        read({"body": [{}, {"bulet": True}, {"bulet": True}]})
    (warning,) = caught
    assert "body[1] (and 1 more): ignored the unknown key 'bulet'. Did you mean 'bullet'?" in str(
        warning.message
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (
            {"joint": [{"type": "rope", "bodyB": 17}]},
            "joint[0].bodyB: it is 17, but the file has 3 bodies.",
        ),
        ({"joint": [{"type": "hinge"}]}, "joint[0].type: expected revolute, prismatic"),
        ({"body": [{"type": 5}]}, "body[0].type: expected 0 (static), 1 (kinematic) or 2"),
        ({"body": [{"position": {"x": "1,5"}}]}, "body[0].position.x: '1,5' has a decimal comma"),
        ({"body": [{"angle": "7FC00000"}]}, "body[0].angle: it must be finite, not nan."),
        ({"body": [{"fixture": [{}]}]}, "body[0].fixture[0]: the fixture has no polygon"),
        (
            {"body": [{"fixture": [{"chain": {"vertices": {"x": [0, 1], "y": [0]}}}]}]},
            "body[0].fixture[0].chain.vertices: there are 2 x values but 1 y values.",
        ),
    ],
)
def test_a_fault_is_named_with_its_path(refusal, data, message):
    assert refusal(EXPORT | data).startswith(message)
