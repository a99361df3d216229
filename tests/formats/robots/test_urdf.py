"""What each part of a URDF becomes."""

import math

import numpy as np
import pytest

import physplug as pp
from physplug.checking import check

BALL = '<collision><geometry><sphere radius="0.1"/></geometry></collision>'


def link(name, more="", mass=1, moments=(0.02, 0.03, 0.04), origin=""):
    x, y, z = moments
    inertia = f'<inertia ixx="{x}" iyy="{y}" izz="{z}" ixy="0" ixz="0" iyz="0"/>'
    inertial = f'<inertial>{origin}<mass value="{mass}"/>{inertia}</inertial>' * (mass is not None)
    return f'<link name="{name}">{inertial}{more}</link>\n'


def joint(name, kind, parent, child, more=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{more}</joint>\n'


def hinged(more, kind="continuous", child=None):
    return link("a") + (child or link("b")) + joint("j", kind, "a", "b", more)


def world_of(scene):
    return pp.system("builtin").create_world(scene)


ASKEW = '<origin xyz="0.1 -0.2 0.3" rpy="0.4 -0.7 1.1"/>'
LIMIT = '<limit lower="-2" upper="2" effort="5" velocity="3"/>'


def test_every_type_of_joint_is_as_mujoco_has_it(urdf, mujoco, like_mujoco, tmp_path):
    kinds = ("revolute", "fixed", "prismatic", "continuous", "planar", "spherical")
    text = link("l0")
    for i, kind in enumerate(kinds):
        more = ASKEW + '<axis xyz="1 -2 2"/>' + LIMIT * (kind in ("revolute", "prismatic"))
        text += link(f"l{i + 1}", origin=ASKEW) + joint(kind, kind, f"l{i}", f"l{i + 1}", more)
    scene = urdf(text + '<mujoco><compiler fusestatic="false"/></mujoco>')
    like_mujoco(scene, mujoco.MjModel.from_xml_path(str(tmp_path / "robot.urdf")))
    assert scene.gravity == (0, 0, -9.81)


def test_nothing_of_a_joint_is_dropped(urdf):
    dynamics = (
        '<dynamics damping="0.7" friction="0.2" armature="0.03" '
        'spring_stiffness="4" spring_reference="0.5"/>'
    )
    made = urdf(hinged(LIMIT + dynamics, "revolute")).joints[0].joint
    assert (made.damping, made.friction, made.armature) == (0.7, 0.2, 0.03)
    assert (made.limits, made.spring.stiffness, made.target) == ((-2, 2), 4, 0.5)
    assert made.drive == pp.Drive(effort_limits=(-5, 5), max_speed=3)


def test_a_wheel_slows_as_its_damping_and_friction_say(urdf):
    world = world_of(urdf(hinged('<dynamics damping="0.01" friction="0.02"/>')))
    world.actor("b").angular_velocity = (10, 0, 0)
    world.run(seconds=1)
    # 0.02 w' = -0.01 w - 0.02
    assert world.joint("j").speed == pytest.approx(12 * math.exp(-0.5) - 2, rel=0.01)


@pytest.mark.parametrize(
    ("limit", "limits", "warns"),
    [
        ('effort="0" velocity="0" upper="1"', (0, 1), None),
        ('lower="-inf" upper="inf" effort="inf"', None, None),
        ('lower="1" upper="-1"', None, "lower limit is above"),
        ("", None, "no lower or upper"),
        ('lower="0" upper="0" effort="0" velocity="0"', None, "all 0"),
        ('lower="0.5" upper="0.5"', (0.5, 0.5), "cannot move"),
    ],
)
def test_limits_that_exporters_write(urdf, limit, limits, warns):
    made = urdf(hinged(f"<limit {limit}/>", "revolute"), warns).joints[0].joint
    assert (made.limits, made.drive) == (limits, None)


def test_the_root_is_fixed_unless_it_floats(urdf):
    text = link("a") + link("b") + link("c") + joint("j", "fixed", "a", "b")
    text += joint("k", "floating", "a", "c", '<origin xyz="0 0 2"/>')
    for floating, fallen in ((False, "c"), (True, "abc")):
        world = world_of(urdf(text, floating=floating))
        world.run(seconds=0.5)
        for name, start in zip("abc", (0, 0, 2), strict=True):
            drop = 9.81 / 8 * (name in fallen)
            assert world.actor(name).position.z == pytest.approx(start - drop, abs=0.02)


def test_a_follower_starts_and_stays_where_its_leader_says(urdf):
    mimic = '<mimic joint="j" multiplier="-0.5" offset="0.2"/>'
    text = hinged('<axis xyz="0 0 1"/>') + link("c")
    world = world_of(urdf(text + joint("k", "continuous", "a", "c", '<axis xyz="0 0 1"/>' + mimic)))
    world.joint("j").drive = pp.Drive(position=1, stiffness=20, damping=2)
    assert world.joint("k").angle == pytest.approx(0.2, abs=1e-6)
    world.run(seconds=2)
    assert world.joint("k").angle == pytest.approx(-0.5 * 1 + 0.2, abs=2e-3)


def test_massless_links_add_no_mass(urdf):
    text = link("a") + link("cross", mass=None) + link("b", mass=2) + link("tip", BALL, mass=None)
    text += joint("j", "continuous", "a", "cross") + joint("l", "fixed", "b", "tip")
    scene = urdf(text + joint("k", "continuous", "cross", "b", '<axis xyz="0 1 0"/>'))
    assert sum(actor.mass for actor in world_of(scene).actors) == pytest.approx(2, rel=1e-8)
    assert [a.name for a in scene.actors if a.properties.get("massless")] == ["cross", "tip"]


@pytest.mark.parametrize(
    ("child", "warns", "mass", "moments"),
    [
        (link("b", moments=(1, 1, 4)), "balanceinertia", 1, (2, 2, 2)),
        (link("b", BALL, 2, (0, 0, 0)), "is zero, so that of its collision", 2, (0.008,) * 3),
        (link("b", BALL, 2, (1, -1, 1)), "is not positive", 2, (0.008,) * 3),
        (link("b", moments=(0, 0, 0)), "point mass", 1, (0, 0, 0)),
        (link("b", moments=(0.333, 0, 0.334)), None, 1, (0.334, 0, 0.334)),
        (link("b", BALL, None), "as much as water", 4.18879, (0.016755,) * 3),
        (link("b", mass=None), "weighs 1 g", 1e-3, (0, 0, 0)),
    ],
)
def test_impossible_inertias_are_mended_aloud(urdf, child, warns, mass, moments):
    scene = urdf(hinged("", child=child), warns)
    assert scene.actors[1].mass == pytest.approx(mass, rel=1e-5)
    assert scene.actors[1].inertia == pytest.approx(moments, abs=1e-6)
    world_of(scene).step()


def test_shapes_have_their_sizes_axes_and_surfaces(urdf):
    forms = {
        '<box size="1 2 3"/>': 1.5,
        '<sphere radius="0.4"/>': 0.4,
        '<cylinder radius="0.1" length="2"/>': 1,
        '<capsule radius="0.1" length="2"/>': 1.1,
    }
    shapes = "".join(
        f'<collision><origin xyz="{5 * i} 0 0"/><geometry>{form}</geometry></collision>'
        for i, form in enumerate(forms)
    )
    contact = '<contact><lateral_friction value="0.9"/><restitution value="0.3"/></contact>'
    world = world_of(urdf(link("a", shapes + contact)))
    for i, top in enumerate(forms.values()):
        hit = world.ray_cast((5 * i, 0, 9), (5 * i, 0, 0))
        assert hit.point.z == pytest.approx(top, abs=1e-4)
        assert (hit.shape.material.friction, hit.shape.material.restitution) == (0.9, 0.3)


def test_visuals_have_their_colours_and_do_not_collide(urdf):
    def visual(material):
        return f'<visual><geometry><box size="1 1 1"/></geometry>{material}</visual>'

    red = '<material name="red"><color rgba="1 0 0 1"/></material>'
    blue = '<material name="blue"><color rgba="0 0 255 255"/></material>'
    named = visual('<material name="red"/>') + visual('<material name="blue"/>') + visual("")
    scene = urdf(link("a", named + visual(blue)) + red)
    fills = [each.style and each.style.fill for each in scene.actors[0].visuals]
    assert fills == ["#ff0000", "#0000ff", None, "#0000ff"]
    assert world_of(scene).shapes_at((0, 0, 0)) == []


@pytest.mark.parametrize("self_collision", [False, True])
def test_links_collide_only_on_request_and_never_with_neighbours(urdf, self_collision):
    # All in one place: a - b - (shapeless) - c, with d fixed to c.
    text = "".join(link(name, BALL) for name in "abcd") + link("cross")
    text += joint("1", "continuous", "a", "b") + joint("2", "continuous", "b", "cross")
    text += joint("3", "continuous", "cross", "c") + joint("4", "fixed", "c", "d")
    world = world_of(urdf(text, self_collision=self_collision))
    world.step()
    touching = {"".join(sorted((c.first.name, c.second.name))) for c in world.contacts}
    assert touching == ({"ac", "ad"} if self_collision else set())


def test_what_is_skipped_is_listed_and_a_slip_is_warned_of(urdf, tmp_path):
    extras = '<gazebo><sensor:camera/></gazebo><transmission name="t"/>'
    urdf(hinged('<safety_controller k_velocity="1"/>') + extras)
    report = check(tmp_path / "robot.urdf")
    assert [what.split(": ")[1] for what in report.skipped] == [
        "<safety_controller>",
        "<gazebo>",
        "<transmission>",
    ]
    assert "  skipped: line 5: <gazebo>" in report.lines()
    urdf(hinged('<dynamics dampng="1"/>'), "dampng of <dynamics> .* Did you mean 'damping'")
    urdf(hinged('<dynamic damping="1"/>'), "<dynamic> .* Did you mean 'dynamics'")


def test_what_moves_it_and_is_lacking_is_refused_until_waived(urdf):
    text = hinged('<limit lower="0.2" upper="0.8"/>', "spherical") + "<deformable/>"
    with pytest.raises(pp.FileError, match=r"ball_limits \(line 4.*deformables.*--waive"):
        urdf(text)
    with pytest.raises(pp.FileError, match="lacks: deformables"):
        urdf(text, waive="ball_limits")
    assert urdf(text, waive=["ball_limits", "deformables"]) == urdf(text, waive="all")
    with pytest.raises(pp.InvalidValueError, match="Did you mean 'tendons'"):
        urdf(text, waive="tendon")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no <link>"),
        (link("a") + link("a"), "line 3, <link> 'a': the <link> on line 2 has the same name"),
        (link("a") + link("b"), "line 3, <link> 'b': no joint joins it to the root, 'a'"),
        (link("arm") + joint("j", "fixed", "arm", "arn"), "no link is named 'arn'. Did you"),
        (hinged("") + joint("k", "fixed", "b", "a"), "lead round in a circle"),
        (hinged("") + joint("k", "fixed", "a", "b"), "URDF has no loops"),
        (hinged("", "revolut"), "line 4, <joint> 'j': its type .* Did you mean 'revolute'"),
        (hinged('<axis xyz="0 0 0"/>'), "line 4, <joint> 'j': its axis must have a direction"),
        (hinged('<origin xyz="0 1"/>'), "line 4, <origin>: xyz must be 3 numbers"),
        (hinged('<origin xyz="0,5 0 1"/>'), "A decimal comma must be a point"),
        (hinged('<origin rpy="0 0 inf"/>'), "rpy must be finite"),
        (hinged('<dynamics damping="-1"/>'), "line 4, .* damping must be 0 or more"),
        (hinged('<mimic joint="j"/>'), "<mimic> leads round in a circle"),
        (hinged('<mimic joint="x"/>'), "no joint is named 'x'"),
        (link("a", mass=-1), "line 2, <link> 'a': its mass must be 0 or more"),
        (link("a", mass="nan"), "value must be a number"),
        ("<link>", "line 2: broken XML: mismatched tag"),
        ('<xacro:include filename="arm.xacro"/>', "xacro template.*xacro robot.urdf.xacro"),
        (link("a", mass="${mass}"), "xacro template"),
    ],
)
def test_a_fault_has_its_place_and_cause(urdf, text, cause):
    with pytest.raises(pp.FileError, match=rf"robot\.urdf: .*{cause}"):
        urdf(text)


def test_a_file_as_people_save_it_is_the_same_robot(written):
    text = f'<robot name="r">\n{hinged(ASKEW)}</robot>\n'
    declared = '<?xml version="1.0" encoding="{}"?>\n<!-- Zoë -->'
    forms = [
        text.encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode() + b"\0",
        (declared.format("UTF-16") + text).encode("utf-16"),
        (declared.format("ISO-8859-1") + text).encode("latin-1"),
        (declared.format("UTF-8") + text).encode("latin-1"),
        ('\n<!-- ---- a & b ---- -->\n<?xml version="0.0" ?>' + text).encode(),
        text.replace("0.1 -0.2 0.3", " .1,\n-2e-1, +0.3").encode(),
    ]
    clean = pp.load(written("clean.urdf", text))
    for content in forms:
        assert pp.load(written("saved.txt", content)) == clean


def test_entities_are_refused(written):
    text = '<!DOCTYPE robot [<!ENTITY a "b">]><robot><link name="&a;"/></robot>'
    with pytest.raises(pp.FileError, match="entities are not expanded"):
        pp.load(written("robot.urdf", text))


def test_a_chain_deeper_than_the_stack(urdf):
    step = '<origin xyz="0 0 0.001"/>'
    links = (link(i + 1) + joint(i, "continuous", i, i + 1, step) for i in range(1500))
    scene = urdf(link(0) + "".join(links))
    assert np.allclose(scene.actors[-1].position, (0, 0, 1.5))
