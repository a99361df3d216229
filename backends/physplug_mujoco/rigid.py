"""The conforming profile: MuJoCo's solver, asked for what rigid bodies would do.

MuJoCo gives each constraint row the acceleration of a damped spring to aim for, `efc_aref`. Between
`mj_step1` and `mj_step2` that is replaced by (wanted speed - speed) / h.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from physplug.plugin import Floats, WorldSpec
from physplug_mujoco.contents import Contents
from physplug_mujoco.efforts import Efforts
from physplug_mujoco.engine import mj
from physplug_mujoco.joints import Link, set_limits
from physplug_mujoco.model import Model
from physplug_mujoco.shapes import MARGIN

OPTIONS = {
    "integrator": mj.mjtIntegrator.mjINT_IMPLICITFAST,
    "cone": mj.mjtCone.mjCONE_ELLIPTIC,
}

_RATE, _MOST_SUBSTEPS = 240, 64
_USUAL_STEP = 0.0021
"""About MuJoCo's own. A robot that takes a longer one whole swings visibly wrong."""
_IMPEDANCE, _CONTACT_IMPEDANCE = float(mj.mjMAXIMP), 0.999
"""With contacts any firmer, a tower takes the solver 30 times the iterations."""
_SLIGHT = 1e-4
"""A travel in one sub-step, in m."""
_LIMIT_MARGIN = 0.25
"""A limit is a row from this far off, in radians or m, so that nothing overshoots it."""
_CORRECTION, _GENTLE = 0.2, 0.02
"""The share of an error that a sub-step removes, up to a speed that may stay in the bodies."""
_FULL_CORRECTION, _FASTEST = 0.6, 3.0
"""The same for a greater error, which takes a second solve and leaves no speed."""
_BLOW, _SLIP_SETTLED, _SLIP_PASSES = 1.0, 5e-3, 12
"""Two speeds, in m/s or rad/s."""
_PAIR_KEY = np.array([1 << 31, 1], np.int64)
_SWEEPS = int(mj.mjtEnableBit.mjENBL_SPECULATIVE)
_MIXING: dict[str, Callable[[Floats, Floats], Any]] = {
    "maximum": np.maximum,
    "minimum": np.minimum,
    "product": np.multiply,
    "average": lambda a, b: (a + b) / 2,
    "geometric_mean": lambda a, b: np.sqrt(a * b),
}


class Rigid:
    def __init__(self, model: Model, contents: Contents) -> None:
        self._model, self._m, self._data = model, model.mj, model.data
        m = model.mj
        m.geom_solimp[:, :2] = _CONTACT_IMPEDANCE
        for solimp in (m.jnt_solimp, m.dof_solimp, m.eq_solimp, m.tendon_solimp_lim):
            solimp[:, :2] = _IMPEDANCE
        m.jnt_margin[:] = m.tendon_margin[:] = _LIMIT_MARGIN
        rods = [link.rope.id for link in model.links.values() if link.rope is not None]
        m.tendon_invweight0[rods] /= 10  # a chain of them would give by 0.2% of a blow
        gimbals = (link for link in model.links.values() if link.gimbal is not None)
        self._gimbals = [int(m.jnt_dofadr[dof.id]) for link in gimbals for dof in link.dofs]
        moves = m.body_weldid[m.geom_bodyid] > 0
        self._thinness = np.where(moves, m.geom_aabb[:, 3:].min(axis=1), np.inf) / 2
        self._pairs: Any = None
        """Those of the last sub-step with contacts."""
        self._efforts = Efforts(model)
        self.drive = self._efforts.drive
        self._skins = model.skins if model.skins.any() else None
        bounces = np.array([model.shapes[s].spec.restitution for s in model.shape_of.tolist()])
        self._bounces = bounces if bounces.any() else None
        self._mix = _MIXING[contents.world.restitution_mixing]
        self._h = self._threshold = 0.0

    def configure(self, world: WorldSpec[Any]) -> None:
        self._m.opt.iterations = world.iterations or 1000
        self._m.opt.enableflags = _SWEEPS * world.continuous
        self._threshold = max(world.restitution_threshold, 1e-6)

    def substeps(self, dt: float) -> int:
        least = 1 if dt <= _USUAL_STEP else 2
        return max(least, math.ceil(min(dt * _RATE - 1e-6, _MOST_SUBSTEPS)))

    def retime(self, h: float) -> None:
        m = self._m
        m.opt.timestep = self._h = self._efforts.h = h
        rate = min(_CONTACT_IMPEDANCE / h, 1e100)
        # With this spring, the distance that MuJoCo gives a swept contact is the true one.
        m.geom_solref[:] = -rate * rate, -rate
        for link in self._model.links.values():
            self.tune(link)

    def tune(self, link: Link) -> None:
        set_limits(self._m, link)
        self._efforts.tune(link)

    @np.errstate(all="ignore")
    def substep(self, outcome: Any) -> None:
        m, data, h = self._m, self._data, self._h
        self._efforts.apply()
        mj.mj_step1(m, data)
        corrected = self._aim() if data.nefc else None
        gimbals = self._gimbals
        before = data.qvel[gimbals] if gimbals else None
        outcome.taken += 1
        mj.mj_step2(m, data)
        if gimbals:
            # The integrator solves again from the forces, and so magnifies the solver's residual
            # in the motion that has next to no mass.
            slip = np.zeros(m.nv)
            slip[gimbals] = before + h * data.qacc[gimbals] - data.qvel[gimbals]
            data.qvel += slip
            mj.mj_integratePos(m, data.qpos, slip, h)
        if corrected is not None:
            mj.mj_integratePos(m, data.qpos, corrected - data.qacc, h * h)

    def _aim(self) -> Any:
        """Returns the acceleration that the bodies are to move by, if they are not to keep it."""
        data, h = self._data, self._h
        aims, gaps = data.efc_aref, data.efc_pos
        contacts = self._contacts() if data.ncon else None
        if contacts and self._skins is not None:
            gaps = gaps.copy()
            gaps[contacts[0]] -= self._skins[contacts[1]].sum(axis=1)
        room = np.maximum(gaps, 0.0)
        room[: data.ne] = 0.0
        correction = (room - gaps) * (_CORRECTION / h)
        wanted = room * (-1 / h)
        if self._efforts.has_rows:
            self._efforts.aim(wanted)
        if contacts:
            self._pass_seams(contacts, gaps, wanted)
        bouncing = contacts and self._bounce(contacts, wanted, correction)
        aims[:] = (wanted - data.efc_vel) / h
        if contacts:
            self._stop_gliding(contacts, _SLIP_PASSES if bouncing or self._blow(contacts) else 0)
        if abs(correction).max() <= _GENTLE:
            aims += correction / h
            return None
        plain = aims.copy()
        aims += (correction * (_FULL_CORRECTION / _CORRECTION)).clip(-_FASTEST, _FASTEST) / h
        corrected = self._solve().copy()
        aims[:] = plain + correction.clip(-_GENTLE, _GENTLE) / h
        return corrected

    def _solve(self) -> Any:
        mj.mj_fwdActuation(self._m, self._data)
        mj.mj_fwdAcceleration(self._m, self._data)
        mj.mj_fwdConstraint(self._m, self._data)
        return self._data.qacc

    def _contacts(self) -> tuple[Any, Any, Any, Any] | None:
        """The normal rows and their geoms, and the rows that have friction and their μ."""
        contact = self._data.contact
        rows, geoms, rough = contact.efc_address, contact.geom, contact.dim > 1
        if rows.min() < 0:
            rough &= rows >= 0
            return rows[rows >= 0], geoms[rows >= 0], rows[rough], contact.friction[rough, 0]
        return rows, geoms, rows[rough], contact.friction[rough, 0]

    def _pass_seams(self, contacts: tuple[Any, ...], gaps: Floats, wanted: Floats) -> None:
        """A pair that has only just met waits a sub-step, as it would without the margin. By then a
        box that slides onto the next of two flush tiles is above it, and no longer before it."""
        rows, geoms, _, _ = contacts
        before, self._pairs = self._pairs, geoms @ _PAIR_KEY
        travels = self._data.efc_vel[rows] * -self._h
        closing = ((travels > _SLIGHT) & (abs(gaps[rows]) <= 2 * MARGIN)).nonzero()[0]
        if len(closing) and before is not None:
            slow = travels[closing] < self._thinness[geoms[closing]].min(axis=1)
            passing = closing[slow & ~np.isin(self._pairs[closing], before)]
            wanted[rows[passing]] = travels[passing] * (-2 / self._h)

    def _bounce(self, contacts: tuple[Any, ...], wanted: Floats, correction: Floats) -> bool:
        if self._bounces is None:
            return False
        rows, geoms, _, _ = contacts
        speeds = self._data.efc_vel[rows]
        hits = (speeds < np.minimum(wanted[rows], -self._threshold)).nonzero()[0]
        if not len(hits):
            return False
        rebounds = self._mix(*self._bounces[geoms[hits]].T) * -speeds[hits]
        bouncing = rows[hits][rebounds > 0]
        wanted[bouncing], correction[bouncing] = rebounds[rebounds > 0], 0.0
        return bool(len(bouncing))

    def _blow(self, contacts: tuple[Any, ...]) -> bool:
        """Whether a contact or a limit is about to be struck, which changes any slip at once."""
        data = self._data
        aims, stops, start = data.efc_aref, data.nl, data.ne + data.nf
        hardest = aims[contacts[0]].max(initial=0.0)
        if stops:
            hardest = max(hardest, aims[start : start + stops].max())
        return bool(hardest * self._h > _BLOW)

    def _stop_gliding(self, contacts: tuple[Any, ...], passes: int) -> None:
        """MuJoCo's convex friction lifts what slides at μ times its slip, so ask for that much less
        (de Saxcé's correction). The slip before the sub-step will do, except in a blow."""
        _, _, rows, friction = contacts
        data, h = self._data, self._h
        aims, speeds = data.efc_aref, data.efc_vel
        lift = friction * np.hypot(speeds[rows + 1], speeds[rows + 2])
        aims[rows] -= lift / h
        for _ in range(passes if len(rows) else 0):
            after = np.empty(len(speeds))
            mj.mj_mulJacVec(self._m, data, after, self._solve())
            after = speeds + h * after
            change = friction * np.hypot(after[rows + 1], after[rows + 2]) - lift
            aims[rows] -= change / h
            lift += change
            if not abs(change).max() > _SLIP_SETTLED:
                break
