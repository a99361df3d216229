"""Springs, motors and drives as rows of MuJoCo's solver, so that no stiffness is too great.

A tendon's dry friction is a row with the force -(a - a_ref) / R, within ± a bound. With
R = 1 / h (k h + c), and the right a_ref, that is f - k q - c v as a sub-step of h seconds ends.
"""

import math
from typing import Any

import numpy as np

from physplug.plugin import Floats
from physplug_mujoco.engine import STRONGEST, indices, mj
from physplug_mujoco.joints import Link, is_ball, set_spring
from physplug_mujoco.model import Model

_ROW = int(mj.mjtConstraint.mjCNSTR_FRICTION_TENDON)
_FIRMEST = 1e-6
"""The least R, as a share of the row's inverse mass."""
_WIDEST_LOPSIDED = 1e8
"""The middle of a drive's limits is applied as a force, which must not drown the others."""
_NO_DRIVE = (0.0,) * 7 + (math.inf,)


class Efforts:
    def __init__(self, model: Model) -> None:
        self._m, self._data = m, _ = model.mj, model.data
        self.h = 1.0
        # At an impedance of one half, R is the tendon's inverse weight.
        m.tendon_solimp_fri[:, :2] = 0.5
        self._softness, self._bounds = m.tendon_invweight0, m.tendon_frictionloss
        self._least = (_FIRMEST * self._softness).tolist()
        # A row asks for the speed `aim - pull * length`.
        self._aims, self._pulls = np.zeros(m.ntendon), np.zeros(m.ntendon)
        self._steady = np.zeros(m.nv)

        def dof_of(link: Link) -> int:
            return int(m.jnt_dofadr[link.dofs[link.main].id])

        driven = [link for link in model.links.values() if "drive" in link.efforts]
        self._drives = {link: (link.efforts["drive"].id, dof_of(link)) for link in driven}
        capped = [link for link in driven if "cap" in link.efforts]
        self._caps = {link: i for i, link in enumerate(capped)}
        self._cap_rows = indices(link.efforts["cap"].id for link in capped)
        self._softness[self._cap_rows] *= _FIRMEST
        self._cap_dofs = indices(map(dof_of, capped))
        self._cap_places = m.jnt_qposadr[m.dof_jntid[self._cap_dofs]]
        self._cap_drives = np.zeros((6, len(capped)))
        self.has_rows = any(
            link.efforts or link.springs or link.rope for link in model.links.values()
        )

    def tune(self, link: Link) -> None:
        spec = link.joint.spec
        k, c = spec.spring[2:] if spec.spring else (0.0, 0.0)
        if is_ball(link):
            set_spring(self._m, link, implicit=self.h)
        for tendon, (_, _, share) in zip(link.springs, link.freedoms, strict=False):
            self._set(tendon.id, share * k, share * (c + spec.damping), share * k * spec.target)
        if spec.type == "distance" and spec.spring:
            self._set(link.rope.id, k, c, k * spec.length)
        if "motor" in link.efforts:
            row, (speed, most) = link.efforts["motor"].id, spec.motor or (0.0, 0.0)
            self._aims[row], self._bounds[row] = speed, min(most, STRONGEST)
            self._softness[row] = self._least[row]
        self.drive(link)

    def drive(self, link: Link) -> None:
        if link not in self._drives:
            return
        row, dof = self._drives[link]
        position, speed, k, c, effort, least, most, cap = link.joint.spec.drive or _NO_DRIVE
        force = effort + k * position + c * speed
        if not (k or c):
            self._bounds[row], self._steady[dof] = 0.0, min(max(force, least), most)
        elif least == -most:
            self._set(row, k, c, force, most)
            self._steady[dof] = 0.0
        else:
            low, high = (min(max(x, -_WIDEST_LOPSIDED), _WIDEST_LOPSIDED) for x in (least, most))
            self._steady[dof] = middle = (low + high) / 2
            self._set(row, k, c, force - middle, high - middle)
        if link in self._caps:
            gains = force, k, k * self.h + c, least, most, min(cap, STRONGEST)
            self._cap_drives[:, self._caps[link]] = gains

    def _set(self, row: int, k: float, c: float, force: float, bound: float = math.inf) -> None:
        gain = k * self.h + c
        self._bounds[row] = min(bound, STRONGEST) if gain else 0.0
        if gain:
            self._softness[row] = max(1 / (self.h * gain), self._least[row])
            self._aims[row], self._pulls[row] = force / gain, k / gain

    def apply(self) -> None:
        """Before a sub-step. A cap is a brake that takes back no more than its drive gives."""
        if not self._drives:
            return
        data = self._data
        data.qfrc_applied[:] = self._steady
        if self._caps:
            force, k, gain, least, most, cap = self._cap_drives
            speed, force = data.qvel[self._cap_dofs], force - k * data.qpos[self._cap_places]
            ahead = np.minimum(np.maximum(force - gain * np.maximum(speed, cap), least), most)
            astern = np.minimum(np.maximum(force - gain * np.minimum(speed, -cap), least), most)
            half = (np.maximum(ahead, 0) + np.minimum(astern, 0)) / 2
            rows = self._cap_rows
            self._bounds[rows], self._aims[rows] = np.abs(half), np.copysign(cap, half)
            data.qfrc_applied[self._cap_dofs] -= half

    def aim(self, wanted: Floats) -> None:
        """Fill in the speeds that these rows ask for."""
        data: Any = self._data
        rows = (data.efc_type == _ROW).nonzero()[0]
        wanted[rows] = (self._aims - self._pulls * data.ten_length)[data.efc_id[rows]]
