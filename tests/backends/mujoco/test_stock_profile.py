"""`mujoco:stock` moves as MuJoCo itself does with the same file."""

import pickle
from importlib.resources import files

import numpy as np
import pytest

import physplug as pp
from physplug.compare.runs.columns import columns_of

mujoco = pytest.importorskip("mujoco")

LINKAGE = """
<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.004" integrator="implicitfast" cone="elliptic" impratio="3"/>
  <worldbody>
    <geom type="plane" size="5 5 1" solref="0.03 0.8"/>
    <body name="crank" pos="0 0 1">
      <joint name="crank" axis="0 1 0" ref="0.3" damping="0.2" armature="0.05" frictionloss="0.1"/>
      <geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.03"/>
      <body name="rod" pos="0.3 0 0">
        <joint axis="0 1 0" stiffness="2" springref="0.2" range="-1 0.4" solreflimit="0.05 1"/>
        <geom type="capsule" fromto="0 0 0 0.3 0 -0.4" size="0.03"/>
      </body>
    </body>
    <body name="block" pos="0.6 0 0.6">
      <joint type="slide" axis="1 0 0"/>
      <geom size="0.02" pos="0 0 0.05" mass="1" contype="0" conaffinity="0"/>
    </body>
    <body name="top" pos="-1 0 0.3" euler="0.3 0.2 0">
      <freejoint/>
      <geom type="box" size="0.1 0.15 0.05" pos="0.02 0 0" condim="6" friction="0.7 0.02 0.01"/>
    </body>
  </worldbody>
  <equality><connect body1="rod" body2="block" anchor="0.3 0 -0.4" solref="0.04 1"/></equality>
  <actuator><position joint="crank" kp="20" kv="1" ctrlrange="-1 1" forcerange="-4 6"/></actuator>
</mujoco>
"""


def stock(scene, **options):
    own = {**scene.backend_options.get("mujoco", {}), "stock": True, **options}
    return scene.replace(backend_options={"mujoco": own})


def widest_gap(system, path):
    """In m, between any body here and in MuJoCo, over 0.5 s of random controls."""
    model = mujoco.MjModel.from_xml_path(str(path))
    data, view = mujoco.MjData(model), mujoco.MjData(model)
    world = system.create_world(stock(pp.load(path)))
    driven = {j.properties["actuator_order"]: j for j in world.joints if "control" in j.properties}
    names = [name for i in range(1, model.nbody) if (name := model.body(i).name)]
    dice, gap = np.random.default_rng(0), 0.0
    for _ in range(round(0.1 / model.opt.timestep)):
        data.ctrl[:] = dice.uniform(*model.actuator_ctrlrange.T)
        for i, joint in driven.items():
            value = data.ctrl[i] * joint.properties["control_scale"]
            joint.drive = joint.drive.replace(**{joint.properties["control"]: value})
        mujoco.mj_step(model, data, 5)
        world.run(steps=5)
        view.qpos[:] = data.qpos
        mujoco.mj_kinematics(model, view)
        gap = max(
            gap, *(np.linalg.norm(view.body(n).xpos - world.actor(n).position) for n in names)
        )
    assert abs(data.qpos - model.qpos0).max() > 0.1
    return gap


@pytest.mark.parametrize("robot", ["hopper", "ant", "humanoid", "pusher"])
def test_gymnasiums_robots_stay_within_a_hundredth_of_a_millimetre(system, robot):
    pytest.importorskip("gymnasium")
    assert widest_gap(system, files("gymnasium") / f"envs/mujoco/assets/{robot}.xml") < 1e-5


@pytest.mark.filterwarnings("ignore:.*friction against spinning")
def test_a_files_own_contacts_limits_equalities_and_servos_are_kept(system, tmp_path):
    (tmp_path / "linkage.xml").write_text(LINKAGE)
    assert widest_gap(system, tmp_path / "linkage.xml") < 1e-5


APART = 'contype="0" conaffinity="0" condim="1"'
PLANE, BRICK = 'type="plane" size="5 5 1"', 'type="box" size=".1 .1 .1"'
PAIR = '<contact><pair geom1="floor" geom2="it" friction=".3 .1" solref=".05 1"/></contact>'
FIELD = '<hfield name="h" nrow="3" ncol="4" size="1 .8 .1 .2" elevation="0 1 2 5 3 9 4 1 2 0 7 3"/>'


@pytest.mark.filterwarnings("ignore:.*(ellipsoid|their friction)")
@pytest.mark.parametrize(
    ("more", "floor", "geom"),
    [
        (PAIR, f"{PLANE} {APART}", f"{BRICK} {APART}"),
        (PAIR, PLANE, BRICK),
        (f"<asset>{FIELD}</asset>", 'type="hfield" hfield="h" euler="0 0 20"', BRICK),
        ("", PLANE, 'type="ellipsoid" size=".2 .15 .1" euler="20 0 0"'),
    ],
    ids=["only a pair", "pair", "height field", "ellipsoid"],
)
def test_what_only_mujoco_has_is_given_back_to_it(system, tmp_path, more, floor, geom):
    body = f'<body name="it" pos="0 0 .22"><freejoint/><geom name="it" {geom}/></body>'
    (path := tmp_path / "slope.xml").write_text(
        f'<mujoco><option gravity="5 1 -8"/>{more}'
        f'<worldbody><geom name="floor" {floor}/>{body}</worldbody></mujoco>'
    )
    assert widest_gap(system, path) < 1e-5


def test_only_stock_takes_a_mesh(system):
    sheet = pp.Mesh(vertices=[(-2, 0, -1), (0, 0, 2), (2, 0, -1)], triangles=[(0, 1, 2)])
    floor, ball = (scene := ball_on_floor()).actors
    scene = scene.replace(actors=[floor.replace(shapes=[pp.ShapeDef(sheet)]), ball])
    with pytest.raises(pp.UnsupportedFeatureError, match="meshes"):
        system.create_world(scene)
    for world in system.create_world(stock(scene)), pp.system("mujoco:stock").create_world(scene):
        world.run(seconds=0.5)
        assert world.actor("ball").position == pytest.approx((0, 0.5, 0), abs=1e-3)


def ball_on_floor(**material):
    world = pp.system("builtin").create_world(gravity=(0, -10, 0))
    world.create_static_actor(pp.Plane())
    world.create_dynamic_actor(pp.Sphere(0.5), position=(0, 0.5, 0), name="ball", **material)
    return world.to_scene()


def test_contacts_are_soft_only_when_stock_is_asked_for(system):
    def sunk(scene):
        world = system.create_world(scene)
        world.run(seconds=1)
        return 0.5 - world.actor("ball").position.y

    model = mujoco.MjModel.from_xml_string("""
        <mujoco><option gravity="0 0 -10"/><default><geom friction="0.5"/></default><worldbody>
        <geom type="plane" size="1 1 1"/><body pos="0 0 0.5"><freejoint/><geom size="0.5"/></body>
        </worldbody></mujoco>""")
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 500)
    assert sunk(stock(ball_on_floor())) == pytest.approx(0.5 - data.qpos[2], rel=0.01)
    assert abs(sunk(ball_on_floor())) < 2e-6


def test_it_says_that_mujoco_has_no_restitution(system):
    world = system.create_world(stock(ball_on_floor(restitution=0.5)))
    with pytest.warns(pp.PhysplugWarning, match="restitution"):
        world.step()


def test_a_column_of_a_comparison_picks_it_by_name(system):
    [column] = columns_of("mujoco:stock:integrator=rk4")
    world = system.create_world(
        ball_on_floor().replace(backend_options={"mujoco": column.settings})
    )
    assert world.native.model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"integrator": "leapfrog"}, "one of euler, rk4"),
        ({"timestep": 0}, "positive"),
        ({"wind": "0 0 1 1"}, "up to 3 numbers"),
        ({"solver_iterations": 2.5}, "whole number"),
        ({"stock": "yes"}, "true or false"),
    ],
)
def test_a_bad_option_is_named(system, options, message):
    with pytest.raises(pp.InvalidValueError, match=message):
        system.create_world(stock(ball_on_floor(), **options))


def test_the_profile_is_named_wherever_a_backend_is(physplug_command, tmp_path):
    ball = '<body name="ball" pos="0 0 .5"><freejoint/><geom size=".5"/></body>'
    text = f'<mujoco><worldbody><geom type="plane" size="1 1 1"/>{ball}</worldbody></mujoco>'
    (path := tmp_path / "ball.xml").write_text(text)
    model = mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 1000)

    def sunk(world):
        world.run(seconds=2)
        return 0.5 - world.actor("ball").position.z

    world = pp.system("mujoco").create_world(pp.load(path))
    assert sunk(world) < 0.2 * (0.5 - data.qpos[2])
    world.switch_backend("mujoco:stock")
    assert sunk(pickle.loads(pickle.dumps(world))) == pytest.approx(0.5 - data.qpos[2], rel=0.01)
    assert (
        physplug_command("run", path, "--backend", "mujoco:stock", "--seconds", 0.1).returncode == 0
    )
    with pytest.raises(pp.InvalidValueError, match="no backend 'mujoco:soft'"):
        pp.system("mujoco:soft")
