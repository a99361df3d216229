"""What each part of an MJCF file becomes. MuJoCo's own model of the file is the reference."""

import itertools
import math

import numpy as np
import pytest

import physplug as pp
from physplug.checking import check

BALL = '<geom size="0.1"/>'


def body(name, inside="", more=""):
    return f'<body name="{name}" {more}>{inside}</body>'


def rotor(joint="", name="j", more=""):
    return body(
        f"{name}_body",
        f'<joint name="{name}" {joint}/><geom size="0.1" contype="0" conaffinity="0"/>',
        more,
    )


def world_of(scene):
    return pp.system("builtin").create_world(scene)


TANGLE = body(
    "a",
    '<joint name="s" type="slide" axis="1 2 3" ref="0.3" damping="2"/>'
    '<joint name="h" axis="0 1 1" pos="0.1 0 0.2" ref="20" '
    'armature="0.05" stiffness="3" springref="50"/>'
    '<joint axis="1 0 0" pos="0 0.1 0" damping="0.1"/>'
    '<geom type="box" size="0.1 0.2 0.05" pos="0.2 0 0" euler="10 20 30"/>'
    + body("frame", body("b", BALL, 'pos="0 0.3 0"'), 'pos="0.3 0 0" euler="0 40 0"')
    + body(
        "c",
        '<joint name="ball" type="ball" pos="0 0 0.1" damping="0.02"/>'
        '<geom type="capsule" size="0.04" fromto="0 0 0 0.3 0.1 0"/>',
        'pos="0 -0.5 0" quat="1 2 3 4" gravcomp="0.4"',
    ),
    'pos="0 0 2" euler="30 0 60"',
)


def test_several_joints_on_a_body_and_massless_frames(mjcf, like_mujoco):
    scene, model = mjcf(TANGLE)
    like_mujoco(scene, model)
    assert [a.name for a in scene.actors] == ["a:s", "a:h", "a", "frame", "b", "c"]
    assert sum(a.mass for a in scene.actors) == pytest.approx(model.body_mass.sum(), rel=1e-8)


LOOP = body(
    "a",
    '<joint axis="0 1 0"/><geom size="0.02" type="capsule" fromto="0 0 0 0.3 0 -0.3"/>'
    + body(
        "b",
        '<joint axis="0 1 0"/><geom size="0.02" type="capsule" fromto="0 0 0 0.5 0 0"/>'
        '<site name="tip" pos="0.5 0 0"/>',
        'pos="0.3 0 -0.3"',
    ),
) + body(
    "c",
    '<joint axis="0 1 0"/><geom size="0.02" type="capsule" fromto="0 0 0 0.3 0 -0.3"/>'
    '<site name="end" pos="0.3 0 -0.3"/>',
    'pos="0.5 0 0"',
)
PAIR = body(
    "a", '<joint axis="0 1 0"/><geom size="0.1" pos="0.3 0 0"/><site name="x" pos="0.5 0.1 0"/>'
) + body(
    "b",
    '<freejoint/><geom size="0.1"/><site name="y" pos="0 0 -0.1" euler="0 0 -30"/>',
    'pos="0.5 0.1 0.1" euler="0 0 30"',
)
ARMS = "".join(
    body(
        n,
        f'<joint name="{n}" axis="0 1 0" ref="{ref}"/><geom size="0.1" pos="0.3 0 0"/>',
        f'pos="0 {y} 0"',
    )
    for n, ref, y in (("a", 10, 0), ("b", -20, 1))
)
ARMS += """</worldbody><tendon><fixed name="t">
<joint joint="a" coef="2"/><joint joint="b" coef="-0.5"/></fixed></tendon><worldbody>"""
HUNG = """<site name="hook" pos="0.6 0 0"/>
<body name="a"><freejoint/><geom size="0.1"/><site name="eye"/></body></worldbody>
<tendon><spatial solreflimit="0.0005 1" {}><site site="hook"/><site site="eye"/></spatial></tendon>
<worldbody>"""
STIFF = '<default><equality solref="0.0005 1" solimp="0.9999 0.9999"/><geom contype="0"/></default>'


@pytest.mark.parametrize(
    ("bodies", "equality"),
    [
        (TANGLE, ""),
        (LOOP, '<connect body1="b" body2="c" anchor="0.5 0 0"/>'),
        (LOOP, '<connect site1="tip" site2="end"/>'),
        (PAIR, '<weld body1="a" body2="b" anchor="0 0.1 0"/>'),
        (PAIR, '<weld site1="x" site2="y"/>'),
        (ARMS, '<joint joint1="a" joint2="b" polycoef="0 -2"/>'),
        (ARMS, '<joint joint1="a"/>'),
        (ARMS, '<tendon tendon1="t"/>'),
        (HUNG.format('range="0 0.6"'), ""),
        (HUNG.format('stiffness="200" damping="9" springlength="0.4"'), ""),
        (body("a", '<joint type="free" damping="9" armature="2"/>' + BALL, 'euler="30 0 0"'), ""),
    ],
    ids=[
        "tree",
        "connect",
        "sites",
        "weld",
        "site-weld",
        "gear",
        "lock",
        "tendon",
        "rope",
        "spring",
        "damped-free",
    ],
)
def test_it_swings_as_in_mujoco(mjcf, mujoco, bodies, equality):
    scene, model = mjcf(bodies, f"{STIFF}<equality>{equality}</equality>")
    world, data = world_of(scene), mujoco.MjData(model)
    model.opt.timestep = 1e-4
    mujoco.mj_step(model, data, 3000)
    mujoco.mj_kinematics(model, data)
    world.run(seconds=0.3)
    for index in np.flatnonzero(model.body_mass):
        actor = world.actor(model.body(index).name)
        center = actor.position + actor.description.center_of_mass.rotated(actor.rotation)
        # They travel some 30 cm, and a step of 2 ms is worth 1% of that.
        assert center == pytest.approx(data.xipos[index], abs=0.004), actor.name


def test_a_follower_with_an_offset_starts_there(mjcf):
    gear = '<equality><joint joint1="a" joint2="b" polycoef="0.3 2"/></equality>'
    world = world_of(mjcf(ARMS, gear)[0])
    assert world.joint("a").angle == pytest.approx(math.radians(10) + 0.3, abs=1e-6)


def test_settings_defaults_and_includes(mjcf, written):
    written(
        "parts/defaults.xml",
        (
            '<mujocoinclude><default><joint damping="2" frictionloss="0.3" '
            'armature="0.1" range="-90 45"/></default></mujocoinclude>'
        ),
    )
    options = '<option gravity="0 1 -3" timestep="0.005" integrator="RK4" iterations="7"/>'
    scene, _ = mjcf(rotor(), f'<include file="parts/defaults.xml"/>{options}')
    made = scene.joints[0].joint
    assert (made.damping, made.friction, made.armature) == (2, 0.3, 0.1)
    assert made.limits == pytest.approx((-math.pi / 2, math.pi / 4))
    assert (scene.gravity, scene.time_step, scene.friction_mixing) == ((0, 1, -3), 0.005, "maximum")
    assert (
        scene.backend_options["mujoco"].items() >= {"integrator": 1, "solver_iterations": 7}.items()
    )


def test_what_the_file_disables_is_off(mjcf):
    flags = '<flag gravity="disable" limit="disable" contact="disable" damper="disable"/>'
    scene, _ = mjcf(
        body("a", '<joint range="0 1" damping="1"/>' + BALL), f"<option>{flags}</option>"
    )
    assert (scene.joints[0].joint.limits, scene.joints[0].joint.damping) == (None, 0)
    assert (scene.gravity, scene.actors[0].shapes, len(scene.actors[0].visuals)) == (
        (0, 0, 0),
        (),
        1,
    )


SPLIT = (
    '<tendon><fixed name="t"><joint joint="j" coef="0.5"/>'
    '<joint joint="k" coef="0.7"/></fixed></tendon>'
)
GEARED = '<equality><joint joint1="k" joint2="j" polycoef="0 2"/></equality>'


@pytest.mark.parametrize(
    "actuators",
    [
        '<motor joint="j" gear="-20" ctrlrange="-1 0.5"/>',
        '<motor joint="j" gear="3" forcerange="-0.5 1"/>',
        '<position joint="j" kp="30" kv="2" gear="2" ctrlrange="0.2 1" forcerange="-40 9"/>',
        '<velocity joint="j" kv="5" gear="-0.5"/>',
        '<general joint="j" biastype="affine" gainprm="7" biasprm="0.5 -3 -1" gear="2"/>',
        '<position joint="j" kp="30" kv="1"/><velocity joint="j" kv="4"/>',
        '<general tendon="t" biastype="affine" gainprm="0.1" biasprm="0 -100 -10" gear="2"/>',
    ],
)
def test_a_drive_gives_the_effort_of_its_actuators(mjcf, mujoco, actuators):
    more = f"{SPLIT}{GEARED}<actuator>{actuators}</actuator>"
    scene, model = mjcf(
        rotor('actuatorfrcrange="-70 15"' * ("tendon" not in actuators)) + rotor(name="k"), more
    )
    entry, data, random = scene.joints[0], mujoco.MjData(model), np.random.default_rng(1)
    for _ in range(20):
        q, speed = random.uniform(-1, 1, 2)
        data.qpos, data.qvel, data.ctrl = (
            (q, 2 * q),
            (speed, 2 * speed),
            random.uniform(-2, 2, model.nu),
        )
        mujoco.mj_forward(model, data)
        drive, given = entry.joint.drive, entry.properties
        for end in ("", "_2")[: model.nu]:
            control = data.ctrl[given[f"actuator_order{end}"]]
            control = np.clip(control, *given.get(f"control_range{end}", (-9, 9)))
            drive = drive.replace(
                **{given[f"control{end}"]: given[f"control_scale{end}"] * control}
            )
        effort = drive.effort + drive.stiffness * (drive.position - q)
        effort += drive.damping * (drive.speed - speed)
        effort = np.clip(effort, *drive.effort_limits or (-np.inf, np.inf))
        assert effort == pytest.approx(data.qfrc_actuator @ (1, 2))


def touching_in(mujoco, model):
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return {
        frozenset(model.geom(i).name for i in c.geom): c.friction[0] * (c.dim > 1)
        for c in data.contact
    }


def touching(scene):
    world = world_of(scene)
    world.step(1e-6)
    return {frozenset((c.first_shape.name, c.second_shape.name)) for c in world.contacts}


@pytest.mark.parametrize("seed", range(12))
def test_the_same_geoms_collide_as_in_mujoco(mjcf, mujoco, seed):
    """A random tree of balls that all overlap."""
    random, count = np.random.default_rng(seed), 7

    def geom(i):
        bits = 'contype="{}" conaffinity="{}"'.format(*random.integers(0, 4, 2))
        return f'<geom name="g{i}" size="0.5" pos="{0.01 * i} {0.001 * i * i} 0" {bits}/>'

    insides = [geom(i) for i in range(count)]
    for i in range(count - 1, 0, -1):
        joints = random.choice(["", "<joint/>", '<joint/><joint type="slide"/>'])
        insides[random.integers(i)] += body(f"b{i}", joints + insides[i])
    one, other = random.choice(range(1, count), 2, replace=False)
    scene, model = mjcf(
        insides[0], f'<contact><exclude body1="b{one}" body2="b{other}"/></contact>'
    )
    assert touching(scene) == touching_in(mujoco, model).keys()


def test_a_pair_collides_whatever_the_filters(mjcf, mujoco):
    def geom(name, x):
        return f'<geom name="{name}" size="0.5" pos="{x} 0 0" contype="0" conaffinity="0"/>'

    child = body("b", "<joint/>" + geom("b", 0.2))
    bodies = geom("floor", 0) + body("a", "<freejoint/>" + geom("a", 0.1) + geom("c", 0.3) + child)
    pairs = '<pair geom1="floor" geom2="a" friction="0.4 0.4"/><pair geom1="b" geom2="c"/>'
    scene, model = mjcf(bodies, f"<contact>{pairs}</contact>")
    assert touching(scene) == touching_in(mujoco, model).keys()
    assert frictions(scene, model, mujoco) == {}


def frictions(scene, model, mujoco):
    """Where ours is not MuJoCo's: the pair, and both values."""
    own = {s.name: s.material.friction for actor in scene.actors for s in actor.shapes}
    return {
        "".join(sorted(pair)): (ours, theirs)
        for pair, theirs in touching_in(mujoco, model).items()
        if (ours := max(own[name] for name in pair)) != pytest.approx(theirs)
    }


@pytest.mark.parametrize(
    ("floor", "links", "misfits"),
    [
        ('friction="0.7"', ('friction="0.2"', 'friction="0.9"'), {}),
        ("", ('condim="1"', 'condim="1"'), {}),
        ('friction="2"', ('priority="1" friction="0.6"', 'priority="1" friction="0.6"'), {}),
        ('priority="1" friction="0.3"', ('friction="0.3"', 'condim="1"'), {"ab": (0.3, 1)}),
        ("", ('condim="1"', 'condim="1" friction="2"'), {"ab": (2, 0)}),
    ],
)
def test_friction_follows_condim_and_priority(mjcf, mujoco, tmp_path, floor, links, misfits):
    a, b = (
        f'<geom name="{n}" size="0.5" pos="0 0 {z}" {more}/>'
        for n, z, more in zip("ab", (0.1, 0.2), links, strict=True)
    )
    far = body(
        "middle",
        '<joint/><geom size="0.1" contype="0" conaffinity="0"/>' + body("b", "<joint/>" + b),
    )
    plane = f'<geom name="floor" type="plane" size="1 1 1" {floor}/>'
    scene, model = mjcf(plane + body("a", "<freejoint/>" + a + far))
    assert frictions(scene, model, mujoco) == misfits
    assert any("their friction" in what for what in check(tmp_path / "model.xml").skipped) == bool(
        misfits
    )


WEDGE = "v 1 1 1\nv 3 1 1\nv 1 2 1\nv 1 1 4\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.mark.parametrize(
    ("asset", "geom"),
    [
        ("", 'type="box" size="0.5 0.3 0.2"'),
        ("", 'type="cylinder" size="0.3 0.5"'),
        ("", 'type="capsule" size="0.3 0.5"'),
        ("", 'type="plane" size="9 9 1"'),
        ('<mesh name="m" file="wedge.obj" scale="0.3 -0.5 0.2"/>', 'type="mesh" mesh="m"'),
        (
            '<mesh name="m" file="wedge.obj" refpos="1 1 2" refquat="1 1 0 1"/>',
            'type="mesh" mesh="m"',
        ),
        ('<mesh name="m" vertex="0 0 0 1 0 0 0 1 0 0 0 1"/>', 'type="mesh" mesh="m"'),
        (
            (
                '<hfield name="h" nrow="3" ncol="4" size="1 0.8 0.5 0.2" '
                'elevation="0 1 2 5 3 9 4 1 2 0 7 3"/>'
            ),
            'type="hfield" hfield="h"',
        ),
    ],
    ids=["box", "cylinder", "capsule", "plane", "file", "refquat", "vertices", "hfield"],
)
def test_rays_meet_a_geom_where_they_do_in_mujoco(mjcf, mujoco, written, asset, geom):
    written("assets/wedge.obj", WEDGE)
    more = f'<compiler meshdir="assets"/><asset>{asset}</asset>'
    scene, model = mjcf(body("a", f'<geom {geom} pos="0.1 0 0" euler="20 -10 30"/>'), more)
    world, data, hits = world_of(scene), mujoco.MjData(model), 0
    mujoco.mj_forward(model, data)
    for x, y in itertools.product(np.linspace(-0.93, 0.97, 14), repeat=2):
        start = np.array([x, y, 5.0])
        theirs = mujoco.mj_ray(model, data, start, np.array([0, 0, -1.0]), None, 1, -1, None)
        ours = world.ray_cast(start, (x, y, -5))
        assert (5 - ours.point.z if ours else -1) == pytest.approx(theirs, abs=1e-3)
        hits += theirs > 0
    assert hits > 3


def test_an_ellipsoid_is_a_hull_as_close_as_it_says(mjcf):
    scene, _ = mjcf('<geom type="ellipsoid" size="1 2 3"/>', warns="up to 4%")
    points = np.array(scene.actors[0].shapes[0].geometry.vertices) / (1, 2, 3)
    directions = np.random.default_rng(0).normal(size=(5000, 3))
    reach = (directions @ points.T).max(axis=1) / np.linalg.norm(directions, axis=1)
    assert 0.96 < reach.min() < reach.max() <= 1
    assert np.ptp(points, axis=0) == pytest.approx((2, 2, 2))


def test_visual_geoms_are_shown_in_place_of_hidden_ones(mjcf):
    skin = '<geom size="0.2" contype="0" conaffinity="0" group="2" material="red"/>'
    more = '<asset><material name="red" rgba="1 0 0 1"/></asset>'
    (actor,) = mjcf(body("a", skin + '<geom size="0.1" group="3"/>'), more)[0].actors
    assert [shape.geometry for shape in actor.shapes] == [pp.Sphere(0.1)]
    assert actor.visuals == (pp.Visual(pp.Sphere(0.2), pp.Style(fill="#ff0000")),)


def test_keyframes_are_by_name(mjcf):
    bodies = body("base", '<freejoint/><geom size="0.1" pos="0.5 0 0"/>' + rotor())
    key = 'qpos="1 2 3 0 0 0 1 0.7" qvel="1 0 0 0 0 2 -3" ctrl="0.4" mpos="5 0 0"'
    more = f'<actuator><motor joint="j"/></actuator><keyframe><key name="home" {key}/></keyframe>'
    scene, _ = mjcf(bodies + body("target", more='mocap="true"'), more)
    (home,) = scene.keyframes
    assert (home.name, home.positions, home.speeds, home.controls) == (
        "home",
        {"j": 0.7},
        {"j": -3},
        {"j": 0.4},
    )
    base, target = home.poses
    assert (base.actor, base.position, base.rotation) == ("base", (1, 2, 3), (0, 0, 1, 0))
    # Its centre is half a metre towards -x, and it turns at 2 rad/s.
    assert (*base.velocity, *base.angular_velocity) == pytest.approx((1, -1, 0, 0, 0, 2))
    assert (target.position, scene.actors[-1].kind) == ((5, 0, 0), "movable")


TENDON = (
    '<tendon><fixed name="t" {}><joint joint="j" '
    'coef="1"/><joint joint="k" coef="1"/></fixed></tendon>'
)


@pytest.mark.parametrize(
    ("more", "feature"),
    [
        ('<option viscosity="0.1"/>', "fluid"),
        (TENDON.format('stiffness="3"'), "tendons"),
        (TENDON.format('range="0 1"'), "tendons"),
        (TENDON.format("") + '<actuator><motor tendon="t"/></actuator>', "tendons"),
        ('<actuator><muscle joint="j" lengthrange="0 1"/></actuator>', "muscles"),
        ('<actuator><intvelocity joint="j" actrange="0 1"/></actuator>', "actuators"),
        ('<actuator><motor joint="j"/><motor joint="j"/></actuator>', "actuators"),
        ('<actuator><adhesion body="j_body" ctrlrange="0 1"/></actuator>', "adhesion"),
        ('<equality><joint joint1="j" joint2="k" polycoef="0 1 1"/></equality>', "equalities"),
        ('<default><joint damping="1 2"/></default>', "nonlinear_joints"),
        (
            (
                '<worldbody><flexcomp name="f" type="grid" count="3 1 1" '
                'dim="1"><edge equality="true"/></flexcomp></worldbody>'
            ),
            "deformables",
        ),
    ],
)
def test_what_moves_it_and_is_lacking_is_refused_until_waived(mjcf, tmp_path, more, feature):
    bodies = rotor() + rotor(name="k")
    with pytest.raises(pp.FileError, match=rf"lacks: {feature} \(.*--waive {feature}"):
        mjcf(bodies, more)
    world_of(mjcf(bodies, more, waive=feature)[0]).step()
    skipped = check(tmp_path / "model.xml", waive=feature).skipped
    assert any(f"waived as {feature}" in what for what in skipped)


def test_what_moves_nothing_is_listed(mjcf, tmp_path):
    more = TENDON.format("") + '<sensor><jointpos joint="j"/></sensor>'
    mjcf("<camera/><camera/><light/>" + rotor() + rotor(name="k"), more)
    listed = {"1 light", "2 cameras", "1 sensor", "tendon 't': a tendon that only measures"}
    assert set(check(tmp_path / "model.xml").skipped) == listed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('\n<worldbody>\n<geom sise="1"/></worldbody>', "line 3: MuJoCo refuses it: .*sise"),
        ('<worldbody><body name="a"><joint/></body></worldbody>', "'a'.*mass and inertia"),
        ('<include file="gone.xml"/>', "line 1, <include>: the file 'gone.xml' is not there"),
        ('<include file="model.mjcf"/>', "includes itself"),
        (
            (
                '<worldbody><replicate count="9999"><replicate count="9999">'
                "<site/></replicate></replicate></worldbody>"
            ),
            "the limit",
        ),
    ],
)
def test_a_fault_has_its_place_and_cause(written, mujoco, text, cause):
    with pytest.raises(pp.FileError, match=rf"model\.mjcf: .*{cause}"):
        pp.load(written("model.mjcf", f"<mujoco>{text}</mujoco>"))


def test_only_urdf_takes_floating(mjcf):
    mjcf(rotor(), warns="floating has no effect", floating=True)


def test_mujocos_own_warnings_are_neither_printed_nor_logged(mujoco, written, monkeypatch, capfd):
    path = written("old.xml", '<mujoco><compiler settotalmass="1"/></mujoco>')
    monkeypatch.chdir(path.parent)
    before, as_shipped = mujoco.MjLogConfig.get(), mujoco.MjLogConfig.get()
    as_shipped.logto_file = True
    as_shipped.set()
    try:
        pp.load(path)
        assert mujoco.MjLogConfig.get().logto_file
    finally:
        before.set()
    assert capfd.readouterr() == ("", "")
    assert list(path.parent.iterdir()) == [path]


def test_a_muscle_is_named_even_if_mujoco_cannot_find_its_range(mujoco, written):
    muscle = '<actuator><muscle joint="j"/></actuator>'
    path = written("arm.xml", f"<mujoco><worldbody>{rotor()}</worldbody>{muscle}</mujoco>")
    with pytest.raises(pp.FileError, match="lacks: muscles"):
        pp.load(path)


def test_a_body_sleeps_as_its_file_says(mjcf):
    bodies = (
        body(policy, f"<freejoint/>{BALL}", f'pos="{x} 0 0" sleep="{policy}"')
        for x, policy in enumerate(("init", "never", "auto"))
    )
    scene, _ = mjcf("".join(bodies), '<option><flag sleep="enable"/></option>')
    found = [(actor.sleeping, actor.can_sleep) for actor in scene.actors]
    assert found == [(True, True), (False, False), (False, True)]


def test_it_says_that_gravity_compensation_has_no_limit(mjcf):
    joint = 'actuatorgravcomp="true" actuatorfrcrange="-1 1"'
    motor = '<actuator><motor joint="j"/></actuator>'
    mjcf(rotor(joint, more='gravcomp="1"'), motor, warns="not gravity compensation")


def test_a_robot_drives_whichever_of_two_geared_joints_has_the_actuator(mjcf):
    gear = '<equality><joint joint1="left" joint2="right" polycoef=".1 -2"/></equality>'
    servo = '<actuator><position joint="left" kp="100" kv="5"/></actuator>'
    scene, _ = mjcf(rotor(name="left") + rotor(name="right"), gear + servo)
    robot = pp.Robot(world := world_of(scene))
    robot.drive(positions={"left": 0.5})
    world.run(seconds=1)
    assert [world.joint(name).angle for name in ("left", "right")] == pytest.approx(
        [0.5, -0.2], abs=1e-3
    )
    with pytest.raises(pp.NotFoundError, match="not one of the robot's driven joints"):
        robot.drive(positions={"right": 1})


def test_a_filtered_actuator_still_drives_its_joint_once_waived(mjcf):
    servo = '<actuator><position joint="j" kp="7" timeconst=".1"/></actuator>'
    with pytest.raises(pp.FileError, match="lags behind its control"):
        mjcf(rotor(), servo)
    assert mjcf(rotor(), servo, waive="actuators")[0].joints[0].joint.drive.stiffness == 7
