"""<key> elements, by name and not by address."""

from collections.abc import Collection, Mapping
from typing import Any

import mujoco
import numpy as np

from physplug.formats.faults import at
from physplug.formats.robots.mjcf.actuators import Actuation
from physplug.formats.robots.mjcf.compiling import Compiled
from physplug.formats.robots.mjcf.joints import SLIDES, Type, is_on_axis
from physplug.formats.robots.mjcf.values import rotation, vector
from physplug.model.keyframes import Keyframe, Pose


def keyframes_of(
    compiled: Compiled, actuations: Mapping[int, Actuation], mounted: Collection[int]
) -> list[Keyframe]:
    """`mounted` are the joints that the scene has, which most free ones are not."""
    model, names = compiled.model, compiled.joint_names
    if not model.nkey:
        return []
    addresses = {}
    posed = set(np.flatnonzero(model.body_mocapid >= 0).tolist())
    for joint, name in enumerate(names):
        position, speed = model.jnt_qposadr[joint], model.jnt_dofadr[joint]
        if is_on_axis(model, joint):
            addresses[name] = position, speed
            continue
        posed.add(int(model.jnt_bodyid[joint]))
        if model.jnt_type[joint] == Type.mjJNT_FREE and joint in mounted:
            addresses |= {name + end: (position + i, speed + i) for i, end in enumerate(SLIDES)}
    data, keyframes = mujoco.MjData(model), []
    for key in range(model.nkey):
        mujoco.mj_resetDataKeyframe(model, data, key)
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
            stage(model, data)
        name = model.key(key).name or f"key{key}"
        controls = {names[j]: data.ctrl[made.controls[0]] for j, made in actuations.items()}
        with at(f"key {name!r:.60}"):
            keyframes.append(
                Keyframe(
                    name,
                    {joint: data.qpos[i] for joint, (i, _) in addresses.items()},
                    {joint: data.qvel[i] for joint, (_, i) in addresses.items() if data.qvel[i]},
                    {joint: control for joint, control in controls.items() if control},
                    [_pose(model, data, body, compiled.body_names[body]) for body in sorted(posed)],
                )
            )
    return keyframes


def _pose(model: Any, data: Any, body: int, name: str) -> Pose:
    motion = np.zeros(6)
    mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, body, motion, 0)
    moving = {"velocity": vector(motion[3:]), "angular_velocity": vector(motion[:3])}
    return Pose(
        name,
        vector(data.xpos[body]),
        rotation(data.xquat[body]),
        **{field: value for field, value in moving.items() if any(value)},
    )
