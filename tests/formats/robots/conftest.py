import warnings

import numpy as np
import pytest

import physplug as pp


@pytest.fixture
def written(tmp_path):
    """Writes a file under the test's folder, and returns its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def urdf(written):
    """Loads what is between the <robot> tags. An unexpected warning fails the test."""

    def load(text, warns=None, **options):
        return _loaded(written("robot.urdf", f'<robot name="r">\n{text}</robot>'), warns, options)

    return load


@pytest.fixture
def mjcf(written, mujoco):
    """The same for MJCF, with MuJoCo's own model of it."""

    def load(bodies, more="", warns=None, **options):
        path = written("model.xml", f"<mujoco>{more}<worldbody>{bodies}</worldbody></mujoco>")
        return _loaded(path, warns, options), mujoco.MjModel.from_xml_path(str(path))

    return load


def _loaded(path, warns, options):
    with warnings.catch_warnings(action="error") if warns is None else pytest.warns(match=warns):
        return pp.load(path, **options)


def posed(scene, positions):
    """The scene with its joints at these positions, by name. A ball joint takes a quaternion."""
    actors = list(scene.actors)
    placed = set()
    for entry in scene.joints:
        joint = entry.joint
        if isinstance(joint, pp.Gear | pp.Exclusion) or entry.second in placed:
            continue
        if entry.properties.get("mujoco:equality"):
            continue
        placed.add(entry.second)
        parent = pp.ActorDef(position=(0, 0, 0), rotation=(0, 0, 0, 1))
        parent = parent if entry.first is None else actors[entry.first]
        (anchor, own), turn = joint.local_anchors, joint.reference_rotation
        if isinstance(joint, pp.Revolute):
            angle = positions[entry.name] + (joint.reference_angle or 0)
            turn = pp.Quaternion.from_axis_angle(joint.local_axis, angle) * turn
        elif isinstance(joint, pp.Prismatic):
            anchor += joint.local_axis * positions[entry.name]
        elif isinstance(joint, pp.Spherical):
            turn = turn * positions[entry.name]
        rotation = parent.rotation * turn
        position = parent.position + anchor.rotated(parent.rotation) - own.rotated(rotation)
        actors[entry.second] = actors[entry.second].replace(position=position, rotation=rotation)
    return scene.replace(actors=actors)


@pytest.fixture
def like_mujoco(mujoco):
    """Holds a scene to a model: frames at random joint positions, readings, masses, inertias."""

    def check(scene, model, *, masses_of=None, seed=0):
        data, random, positions = mujoco.MjData(model), np.random.default_rng(seed), {}
        for index in range(model.njnt):
            joint, kind = model.joint(index), model.jnt_type[index]
            name, own = joint.name or f"joint{index}", data.joint(index).qpos
            if kind == mujoco.mjtJoint.mjJNT_BALL:
                own[:] = (parts := random.normal(size=4)) / np.linalg.norm(parts)
                positions[name] = np.roll(own, -1).tolist()
            elif kind == mujoco.mjtJoint.mjJNT_FREE:
                positions |= dict(zip([f"{name}_T{x}" for x in "XYZ"], own[:3], strict=True))
                positions[name] = (0, 0, 0, 1)
            else:
                positions[name] = own[0] = own[0] + random.uniform(-1, 1)
        mujoco.mj_kinematics(model, data)
        moved = posed(scene, positions)
        # Bare, as only the joints' readings are wanted of it.
        bare = moved.replace(
            actors=[actor.replace(shapes=(), visuals=()) for actor in moved.actors],
            joints=[e.replace(joint=_bare(e.joint)) for e in moved.joints if e.name in positions],
            friction_mixing="geometric_mean",
        )
        world = pp.system("builtin").create_world(bare)
        for joint in world.joints:
            if joint.type != "spherical":
                reading = joint.angle if joint.type == "revolute" else joint.travel
                assert reading == pytest.approx(positions[joint.name], abs=1e-4), joint.name
        actors = {actor.name: actor for actor in moved.actors}
        for index in range(1, model.nbody):
            body, name = model.body(index), model.body(index).name or f"body{index}"
            actor, axes = actors[name], data.xmat[index].reshape(3, 3)
            assert actor.position == pytest.approx(data.xpos[index], abs=1e-7), name
            assert pp.Vec3(1, 2, 3).rotated(actor.rotation) == pytest.approx(
                axes @ (1, 2, 3), abs=1e-7
            )
            if body.mass[0] > 0 and (masses_of is None or name in masses_of):
                principal = axes.T @ data.ximat[index].reshape(3, 3)
                tensor = principal @ np.diag(body.inertia) @ principal.T
                ours = np.array(actor.inertia)
                ours = np.diag(ours) if ours.size == 3 else ours.reshape(3, 3)
                assert actor.mass == pytest.approx(body.mass[0], rel=1e-9), name
                assert actor.center_of_mass == pytest.approx(body.ipos, abs=1e-9), name
                # MuJoCo finds principal axes to about a millionth.
                assert ours == pytest.approx(tensor, abs=1e-5 * body.inertia.max()), name

    return check


def _bare(joint):
    frames = ("local_anchors", "local_axis", "reference_rotation", "reference_angle")
    return type(joint)(**{key: getattr(joint, key) for key in frames if hasattr(joint, key)})
