"""What each joint bore in a step, from the forces between MuJoCo's bodies and their parents."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from physplug.plugin import JointLoad, Triple, Vec3
from physplug_mujoco.engine import ZERO, mj
from physplug_mujoco.joints import Link
from physplug_mujoco.model import Model

NO_LOAD: JointLoad[Any, Any] = JointLoad(ZERO, ZERO, 0.0)

_EQUALITY = int(mj.mjtConstraint.mjCNSTR_EQUALITY)
_TENDON = int(mj.mjtConstraint.mjCNSTR_FRICTION_TENDON)


class Forces(NamedTuple):
    """Copied from one sub-step."""

    wrenches: Any
    centers: Any
    sites: Any
    axes: Any
    efforts: Any
    kinds: Any
    ids: Any
    forces: Any

    def of_row(self, kind: int, index: int) -> float:
        return float(self.forces[(self.kinds == kind) & (self.ids == index)].sum())


def copy_forces(m: Any, data: Any) -> Forces:
    mj.mj_rnePostConstraint(m, data)
    efforts = data.qfrc_actuator if m.nu else data.qfrc_applied
    parts = data.cfrc_int, data.subtree_com, data.site_xpos, data.xaxis, efforts
    return Forces(*[p.copy() for p in (*parts, data.efc_type, data.efc_id, data.efc_force)])


def _about(point: Vec3, wrench: Any, origin: Any) -> Any:
    """MuJoCo's torque and force at an origin, as force and torque at a point."""
    force = Vec3(*wrench[3:].tolist())
    return np.array([*force, *((Vec3(*origin) - point).cross(force) + wrench[:3].tolist())])


def _along(found: Forces, link: Link, effort: float) -> Any:
    """The force and torque on a joint's second body, of an effort on its coordinate."""
    dof = link.dofs[link.main]
    start = 0 if dof.type == mj.mjtJoint.mjJNT_SLIDE else 3
    load = np.zeros(6)
    load[start : start + 3] = found.axes[dof.id] * (link.sign * effort)
    return load


def _geared(found: Forces, gear: Link, link: Link) -> Any:
    factor = next(factor for each, factor in gear.geared if each is link) / gear.geared[0][1]
    return _along(found, link, factor * found.of_row(_EQUALITY, gear.equality.id))


def mean_load(
    model: Model, link: Link, substeps: Sequence[Forces], blows: Any, dt: float
) -> JointLoad[Triple, Triple]:
    """`blows` are the impulses that it took before the step, as MuJoCo's wrenches at the origin."""
    m, load, effort = model.mj, np.zeros(6), 0.0
    gears = [g for g in model.gears if any(each is link for each, _ in g.geared)]
    for found in substeps:
        anchor = Vec3(*found.sites[link.anchor.id].tolist())
        for body, sign in link.bearers:
            origin = found.centers[m.body_rootid[body.id]].tolist()
            load += sign * _about(anchor, found.wrenches[body.id], origin)
        if link.efforts:
            own = float(found.efforts[m.jnt_dofadr[link.dofs[link.main].id]])
            if not m.nu:
                own += sum(found.of_row(_TENDON, tendon.id) for tendon in link.efforts.values())
            load -= _along(found, link, own)
            effort += own
        for gear in gears:
            load -= _geared(found, gear, link)
        if link.geared:
            load += _geared(found, link, link.geared[-1][0])
    load /= len(substeps)
    if blows is not None and link.child is not None:
        anchor = Vec3(*substeps[0].sites[link.anchor.id].tolist())
        load += link.sign * _about(anchor, blows[link.child.id], ZERO) / dt
    return JointLoad(Vec3(*load[:3].tolist()), Vec3(*load[3:].tolist()), effort / len(substeps))
