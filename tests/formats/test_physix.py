import math

import pytest

from physplug.geometry.mass import mass_of
from physplug.model import joints
from physplug.model.appearance import Label, Style
from physplug.model.errors import PhysplugWarning
from physplug.model.joints import Motor, Spring
from physplug.model.materials import Filter, MaterialDef
from physplug.model.triggers import Trigger

BALL = '<circle radius=".5"/>'
TWO = f'<body name="a">{BALL}</body><body name="b" position="2,0">{BALL}</body>'


@pytest.fixture
def physix(read):
    return lambda inner: read(f"<world>{inner}</world>")


def poses(scene):
    return [pytest.approx((*a.position, math.degrees(a.rotation)), abs=1e-9) for a in scene.actors]


def ends(scene):
    return [(entry.first, entry.second) for entry in scene.joints]


def test_defaults_and_units_are_those_of_the_specification(physix):
    scene = physix('<body rotation="90"><box size="2,1" layers="AC" mask="P"/></body>')
    (shape,) = scene.actors[0].shapes
    assert scene.gravity == (0, -9.81)
    assert scene.actors[0].rotation == math.pi / 2
    assert shape.material == MaterialDef(density=1, friction=0.5, restitution=0.15)
    assert shape.filter == Filter(category=0b101, mask=1 << 15)
    assert mass_of(scene.actors[0]).mass == 2


def test_repeats_nest_and_move_their_joints(physix):
    scene = physix(f"""
        <repeat count="2" center="10,0" offset="0,5" rotation="90">
          <repeat count="2" center="1,0" offset="1,0">
            <body name="a">{BALL}</body>
            <revoluteJoint body1="ground" body2="a" anchor="0,1"/>
          </repeat>
        </repeat>""")
    assert poses(scene) == [(11, 0, 0), (12, 0, 0), (10, 6, 90), (10, 7, 90)]
    assert ends(scene) == [(None, 0), (None, 1), (None, 2), (None, 3)]
    assert scene.joints[3].joint.anchor == pytest.approx((9, 7))


def test_ground_is_the_body_of_that_name_if_there_is_one(physix):
    joint = '<revoluteJoint body1="ground" body2="b" anchor="b"/>'
    assert ends(physix(TWO + joint)) == [(None, 1)]
    assert ends(physix(TWO + '<body name="ground" static="1"/>' + joint)) == [(2, 1)]


@pytest.mark.parametrize(
    ("element", "expected"),
    [
        ('revoluteJoint anchor="b" torque="0" speed="0"', joints.Revolute(anchor=(2, 0))),
        ('revoluteJoint speed="180"', joints.Revolute(motor=Motor(math.pi, 0))),
        ('revoluteJoint lowerLimit="0" upperLimit="180"', joints.Revolute(limits=(0, math.pi))),
        ('distanceJoint anchor1="0,1" anchor2="b"', joints.Distance(anchors=((0, 1), (2, 0)))),
        (
            'prismaticJoint axis="0,1" speed="2" force="3"',
            joints.Prismatic(axis=(0, 1), motor=Motor(2, 3)),
        ),
        ('wheelJoint frequency="4" dampingRatio=".5"', joints.Wheel(spring=Spring(4, 0.5))),
        ('weldJoint breakForce="9" collide="1"', joints.Weld(break_force=9, collide=True)),
        ('ropeJoint length="3"', joints.Rope(length=3)),
        (
            'pulleyJoint groundAnchor1="0,4" groundAnchor2="2,4" ratio="2"',
            joints.Pulley(ground_anchors=((0, 4), (2, 4)), ratio=2),
        ),
        (
            'frictionJoint maxForce="1" maxTorque="2"',
            joints.FrictionJoint(max_force=1, max_torque=2),
        ),
        ('motorJoint offset="1,1" angle="180"', joints.MotorJoint(offset=(1, 1), angle=math.pi)),
        ('mouseJoint point="3,3" maxForce="5"', joints.Mouse(point=(3, 3), max_force=5)),
    ],
)
def test_every_joint_type(physix, element, expected):
    assert physix(f'{TWO}<{element} body1="ground" body2="b"/>').joints[0].joint == expected


def test_a_gear_names_its_joints(physix):
    hinges = "".join(f'<revoluteJoint name="{n}" body1="ground" body2="{n}"/>' for n in "ab")
    scene = physix(TWO + hinges + '<gearJoint joint1="b" joint2="a" ratio="3"/>')
    assert scene.joints[2] == joints.JointDef(joints.Gear(ratio=3), 1, 0)


@pytest.mark.parametrize("step", [1, -1])
def test_polygons_may_be_concave_and_wound_either_way(physix, step):
    corner = " ".join(["0,0", "2,0", "2,1", "1,1", "1,2", "0,2"][::step])
    (actor,) = physix(f'<body><polygon vertices="{corner}"/></body>').actors
    assert mass_of(actor).mass == pytest.approx(3)


def test_a_group_moves_turns_and_scales(physix):
    scene = physix(f"""<group center="1,1" rotation="90" scale="2">
        {TWO}<ropeJoint body1="a" body2="b" length="3"/></group>""")
    assert poses(scene) == [(1, 1, 90), (1, 5, 90)]
    assert scene.actors[0].shapes[0].geometry.radius == 1
    assert scene.joints[0].joint.length == 6


def test_a_repeat_scales_from_each_repetition_to_the_next(physix):
    scene = physix(f'<repeat count="3" scale="2"><body>{BALL}</body></repeat>')
    assert [actor.shapes[0].geometry.radius for actor in scene.actors] == [0.5, 1, 2]


def test_defaults_hold_to_the_end_of_their_group(physix):
    scene = physix(f"""
        <group static="1" density="2">
          <body>{BALL}</body>
          <defaults density="3"/>
          <body static="0">{BALL}</body>
          <body><circle radius="1" density="4"/></body>
        </group>
        <body>{BALL}</body>""")
    found = [(actor.kind, actor.shapes[0].material.density) for actor in scene.actors]
    assert found == [("static", 2), ("dynamic", 3), ("static", 4), ("dynamic", 1)]


def test_joints_find_their_bodies_from_their_anchors(physix):
    scene = physix(f"""
        <weldJoint anchor="2.4,0"/>
        {TWO}<body position="2.8,0"><box size="1,1"/></body>
        <revoluteJoint anchor="0,.4"/>
        <distanceJoint anchor1="0,0" anchor2="3,0"/>
        <ropeJoint anchor1=".45,.45" anchor2="b"/>
        <revoluteJoint body1="b" anchor="2.4,0"/>""")
    assert [set(ends(scene)[0]), *ends(scene)[1:]] == [{1, 2}, (None, 0), (0, 2), (None, 1), (1, 2)]


def test_a_repeated_name_is_the_last_so_far(physix):
    joint = '<ropeJoint body1="a" body2="b"/>'
    assert ends(physix(TWO + joint + TWO + joint + TWO)) == [(0, 1), (2, 3)]


@pytest.mark.parametrize(
    "window",
    [
        '<window position="1,2" size="4,3"/>',
        '<window lowerBound="1,2" upperBound="5,5"/>',
        '<body name="window" position="1,2"><box size="4,3" sensor="1"/></body>',
    ],
)
def test_the_window_is_the_view_and_no_actor(physix, window):
    scene = physix(window)
    assert (scene.window, scene.actors) == (((1, 2), (5, 5)), ())


def test_labels_stand_in_the_world_or_on_a_body(physix):
    scene = physix("""<group center="1,0" scale="2"><label position="1,1">Start</label></group>
        <body><label text="A &amp; B" color="red"/></body>""")
    assert scene.labels == (Label("Start", position=(3, 2), size=0.5),)
    assert scene.actors[0].labels == (Label("A & B", color="red"),)


def test_bodies_and_shapes_have_colours(physix):
    (actor,) = physix(
        '<body color="Red"><circle radius="1" fill="#0f08a0" stroke="none" strokeWidth="2"/></body>'
    ).actors
    assert actor.style == Style(fill="red")
    assert actor.shapes[0].style == Style(fill="#0f08a0", stroke="none", stroke_width=2)


def test_triggers_are_data(physix):
    (actor,) = physix("""<body><trigger action="destroy" target="other" other="coin"/>
        <trigger action="impulse" impulse="0,5" when="end"/></body>""").actors
    assert actor.triggers == (
        Trigger("destroy", other="coin", target="other"),
        Trigger("impulse", "end", impulse=(0, 5)),
    )


def test_what_is_unknown_is_warned_of_with_its_line(physix):
    with pytest.warns(PhysplugWarning) as caught:
        scene = physix('\n<body postion="1,1">\n<sphere/></body>')
    assert len(scene.actors) == 1
    tag, attribute = sorted((str(warning.message) for warning in caught), reverse=True)
    assert "line 2, <body>: ignored the unknown attribute: 'postion'. Did you mean" in attribute
    assert "line 3, <sphere>: ignored the unknown tag" in tag


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        (
            '<body position="1,5,2,5"/>',
            "line 2, <body> position: expected two numbers as x,y, not '1,5,2,5'. "
            "It may have a decimal comma.",
        ),
        (
            '<body><circle radius="0,5"/></body>',
            "radius: expected a number, not '0,5'. It has a decimal comma",
        ),
        ("<body><circle/></body>", "line 2, <circle>: it needs the attribute radius."),
        ('<body static="maybe"/>', "static: expected 0 or 1, not 'maybe'."),
        ('<body><trigger action="exec"/></body>', "action must be one of destroy, impulse, emit"),
        (
            '<ropeJoint body1="ground" body2="bob"/>',
            "line 2, <ropeJoint>: no actor is named 'bob'.",
        ),
        ('<revoluteJoint lowerLimit="1"/>', "it needs both lowerLimit and upperLimit."),
        ("<body>", "line 2, column 9: broken XML: mismatched tag."),
    ],
)
def test_a_fault_is_named_with_its_line(refusal, inner, message):
    assert message in refusal(f"<world>\n{inner}</world>")


def test_sleep_is_off_unless_the_world_asks_for_it(read):
    assert [read(f"<world {given}/>").sleep for given in ("", 'sleep="1"')] == [False, True]
