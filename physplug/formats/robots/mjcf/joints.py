"""A body's joints as its mounts."""

import math
from typing import Any

import mujoco

from physplug.formats.faults import at
from physplug.formats.robots.mjcf.actuators import Actuation
from physplug.formats.robots.mjcf.compiling import Compiled
from physplug.formats.robots.mjcf.survey import place_of
from physplug.formats.robots.mjcf.values import SOLIMP, SOLREF, disabled, hints, rotation, vector
from physplug.formats.robots.reading import Reading
from physplug.formats.robots.tree import Mount
from physplug.model.joints import Prismatic, Revolute, Spherical, Spring, X, Y, Z

Type = mujoco.mjtJoint
SLIDES = ("_TX", "_TY", "_TZ")


def is_on_axis(model: Any, joint: int) -> bool:
    return Type(model.jnt_type[joint]) in (Type.mjJNT_HINGE, Type.mjJNT_SLIDE)


def mounts_of(
    compiled: Compiled, joint: int, actuation: Actuation | None, reading: Reading
) -> list[Mount]:
    """None for a free joint that holds nothing back."""
    model, name = compiled.model, compiled.joint_names[joint]
    kind, address = Type(model.jnt_type[joint]), model.jnt_qposadr[joint]
    dof, place = model.jnt_dofadr[joint], place_of(model, "joint", joint)
    actuation = actuation or Actuation()
    fields: dict[str, Any] = {
        "armature": model.dof_armature[dof] + actuation.armature,
        "damping": (model.dof_damping[dof] + actuation.damping) * (not disabled(model, "DAMPER")),
        "friction": model.dof_frictionloss[dof]
        * (not disabled(model, "FRICTIONLOSS", "CONSTRAINT")),
    }
    limited = model.jnt_limited[joint] and not disabled(model, "LIMIT", "CONSTRAINT")
    lower, upper = model.jnt_range[joint].tolist()
    properties = hints(
        solref_limit=(model.jnt_solref[joint], SOLREF),
        solimp_limit=(model.jnt_solimp[joint], SOLIMP),
        solref_friction=(model.dof_solref[dof], SOLREF),
        solimp_friction=(model.dof_solimp[dof], SOLIMP),
        margin=(model.jnt_margin[joint], 0),
    )
    anchor, axis = vector(model.jnt_pos[joint]), vector(model.jnt_axis[joint])
    with at(place):
        if model.jnt_stiffness[joint] and not disabled(model, "SPRING"):
            fields["spring"] = Spring(stiffness=model.jnt_stiffness[joint])
        if kind == Type.mjJNT_FREE:
            return _held_back(model, name, address, fields) if any(fields.values()) else []
        if kind == Type.mjJNT_BALL:
            if limited:
                fields.update(swing_limit=min(upper, math.pi), limits=(-upper, upper))
                remark = "its range limits swing and twist each, and not their sum as in MuJoCo."
                reading.warn(place, remark)
            return [Mount(name, Spherical(**fields), axis, anchor, properties=properties)]
        zero = float(model.qpos0[address])
        properties |= hints(ref=(zero, 0)) | actuation.properties
        fields.update(limits=(lower, upper) if limited else None, drive=actuation.drive)
        if "spring" in fields:
            fields["target"] = model.qpos_spring[address]
        if kind == Type.mjJNT_SLIDE:
            return [Mount(name, Prismatic(**fields), axis, zero=zero, properties=properties)]
        return [Mount(name, Revolute(**fields), axis, anchor, zero, properties=properties)]


def _held_back(model: Any, name: str, address: int, fields: dict[str, Any]) -> list[Mount]:
    """A free joint's six freedoms are slides along the world's axes, and a ball."""
    start, back = model.qpos0[address:].tolist(), rotation(model.qpos0[address + 3 :][:4]).inverse()
    slides = [
        Mount(name + ending, Prismatic(target=zero, **fields), axis.rotated(back), zero=zero)
        for ending, axis, zero in zip(SLIDES, (X, Y, Z), start, strict=False)
    ]
    return [*slides, Mount(name, Spherical(**fields))]
