"""Published robots on `builtin`, held to MuJoCo at a very fine step."""

import numpy as np
import pytest

import physplug as pp


@pytest.fixture
def pair(mujoco, gymnasium_file, quietly_loaded):
    """A robot that touches nothing and MuJoCo's model of it, in one random state."""

    def make(name, seed):
        scene = quietly_loaded(gymnasium_file(name))
        apart = pp.Filter(mask=0)
        actors = [
            a.replace(shapes=[s.replace(filter=apart) for s in a.shapes]) for a in scene.actors
        ]
        world = pp.system("builtin").create_world(scene.replace(actors=actors))
        robot, random = pp.Robot(world), np.random.default_rng(seed)
        model = mujoco.MjModel.from_xml_path(str(gymnasium_file(name)))
        model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
        model.opt.timestep, model.opt.integrator = 1e-4, mujoco.mjtIntegrator.mjINT_RK4
        model.jnt_solref[:] = 3e-4, 1  # its own limits are soft
        data = mujoco.MjData(model)
        positions = random.uniform(*(robot.limits.clip(-1.5, 1.5) @ [[0.75, 0.25], [0.25, 0.75]]).T)
        speeds = random.uniform(-1, 1, len(positions))
        robot.set_state(positions=positions, speeds=speeds)
        for joint, position, speed in zip(robot.joints, positions, speeds, strict=True):
            data.joint(joint.name).qpos, data.joint(joint.name).qvel = position, speed
        mujoco.mj_forward(model, data)
        return world, robot, model, data

    return make


def body_names(model):
    return [name for index in range(1, model.nbody) if (name := model.body(index).name)]


@pytest.mark.parametrize(
    "name", ["hopper", "ant", "humanoid", "walker2d", "half_cheetah", "reacher"]
)
def test_a_free_swing_ends_where_mujoco_has_it(mujoco, pair, name):
    world, _, model, data = pair(name, 0)
    names = body_names(model)
    start = np.array([world.actor(name).position for name in names])
    assert start == pytest.approx(np.array([data.body(name).xpos for name in names]), abs=1e-6)
    world.run(seconds=0.2)
    mujoco.mj_step(model, data, round(world.time / model.opt.timestep))
    mujoco.mj_forward(model, data)
    expected = np.array([data.body(name).xpos for name in names])
    errors = np.linalg.norm([world.actor(name).position for name in names] - expected, axis=1)
    assert (errors < 0.002 + 0.03 * np.linalg.norm(expected - start, axis=1)).all()


@pytest.mark.parametrize("name", ["hopper", "humanoid"])
def test_jacobians_and_gravity_torques_are_mujocos(mujoco, pair, name):
    _, robot, model, data = pair(name, 1)
    columns = [model.joint(joint.name).dofadr[0] for joint in robot.joints]
    for link in body_names(model):
        expected = np.zeros((6, model.nv))
        mujoco.mj_jacBody(model, data, expected[:3], expected[3:], model.body(link).id)
        assert robot.jacobian(link) == pytest.approx(expected[:, columns], abs=1e-5)
    data.qvel = 0
    mujoco.mj_forward(model, data)
    assert robot.gravity_torques() == pytest.approx(data.qfrc_bias[columns], abs=1e-3)


JOINTED = """<mujoco><worldbody>
  <body name="trunk"><freejoint/><geom size=".1"/>
    <body name="arm" pos=".3 0 0"><joint name="swing" type="ball"/><geom size=".05" pos=".1 0 0"/>
      <body name="hand" pos=".3 0 0"><joint name="wrist" axis="0 1 1"/><geom size=".05"/>
        <body name="finger" pos="0 .2 0"><joint name="grip" type="slide"/><geom size=".05"/></body>
  </body></body></body></worldbody>
  <keyframe><key name="home" qpos="1 2 3 .5 .5 -.5 .5  .8 0 .6 0  4 .1"/></keyframe></mujoco>"""


def test_a_keyframe_places_every_link_as_in_mujoco(mujoco, tmp_path):
    (path := tmp_path / "jointed.xml").write_text(JOINTED)
    scene, model = pp.load(path), mujoco.MjModel.from_xml_path(str(path))
    world, data = pp.system("builtin").create_world(scene), mujoco.MjData(model)
    robot = pp.Robot(world)
    robot.apply(scene.keyframes[0])
    mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_forward(model, data)
    for name in body_names(model):
        assert world.actor(name).position == pytest.approx(data.body(name).xpos, abs=1e-5)
    assert robot.positions == pytest.approx([4, 0.1], abs=1e-5)


GRIPPING = """<mujoco><compiler angle="radian"/><option><flag contact="disable"/></option>
  <default><joint axis="0 1 0" damping=".3"/><geom size=".03" pos=".1 0 0"/></default><worldbody>
  <body name="arm"><joint name="shoulder" range="-1 1"/><geom/>
    <body name="crank" pos=".3 0 0"><joint name="crank" range="-1 1"/><geom/>
      <body name="pad" pos=".2 0 0"><joint name="pad"/><geom/></body></body>
    <body name="rocker" pos=".3 0 .1"><joint name="rocker"/><geom/></body>
  </body></worldbody>
  <equality><connect body1="rocker" body2="pad" anchor=".2 0 0" solref=".004 1"/></equality>
  <actuator><position joint="shoulder" kp="20" gear="2" ctrlrange="-1 1"/>
    <general joint="crank" biastype="affine" biasprm="-.2" gainprm=".5" ctrlrange="-1 1"/>
  </actuator>
  <keyframe><key qpos="-.5 .4 -.4 .4" ctrl="-3 .3"/></keyframe></mujoco>"""


@pytest.fixture
def gripping(mujoco, tmp_path):
    """An arm that ends in a parallelogram, as many grippers are."""
    (path := tmp_path / "gripping.xml").write_text(GRIPPING)
    scene, model = pp.load(path), mujoco.MjModel.from_xml_path(str(path))
    world = pp.system("builtin").create_world(scene)
    return scene, world, pp.Robot(world), model


def test_a_keyframe_poses_a_loop_and_gives_the_controls(mujoco, gripping):
    scene, world, robot, model = gripping
    robot.apply(scene.keyframes[0])
    mujoco.mj_resetDataKeyframe(model, data := mujoco.MjData(model), 0)
    assert robot.positions == pytest.approx(data.qpos, abs=1e-5)
    world.run(steps=150)
    mujoco.mj_step(model, data, 150)
    assert robot.positions == pytest.approx(data.qpos, abs=0.005)


def test_joints_off_a_loop_are_set_and_have_a_jacobian(gripping):
    _, world, robot, _ = gripping
    robot.positions = {"shoulder": -np.pi / 2}
    assert world.actor("pad").position == pytest.approx((0, 0, 0.5), abs=1e-6)
    assert robot.jacobian("arm", (1, 0, 0))[0] == pytest.approx([1, 0, 0, 0], abs=1e-6)
    for call in (lambda: robot.set_state(speeds={"rocker": 1}), lambda: robot.jacobian("pad")):
        with pytest.raises(pp.InvalidValueError, match="closes a loop"):
            call()


def test_an_environment_varies_only_the_joints_off_a_loop(gripping):
    from physplug.batch.environment import RobotEnv

    class Idle(RobotEnv):
        def rewards(self, actions):
            return 0

    scene, world, robot, _ = gripping
    robot.apply(scene.keyframes[0])
    robot.driven[0].drive = robot.driven[0].drive.replace(effort_limits=(-1, 1))
    observations, _ = Idle(world.to_scene(), 8, noise=0.1).reset(seed=0)
    assert np.ptp(observations[:, 0]) > 0.05
    assert observations[:, 1:4] == pytest.approx(np.tile([0.4, -0.4, 0.4], (8, 1)), abs=1e-5)
