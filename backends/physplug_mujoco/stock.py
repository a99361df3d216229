"""The stock profile: `mj_step`, with MuJoCo's own soft contacts, springs and actuators."""

import math
from typing import Any

from physplug.plugin import WorldSpec, warn
from physplug_mujoco.contents import Contents
from physplug_mujoco.engine import STRONGEST, mj
from physplug_mujoco.joints import Link, set_limits, set_spring
from physplug_mujoco.model import Model

_MOST_SUBSTEPS = 1000


class Stock:
    def __init__(self, model: Model, contents: Contents) -> None:
        self._model, self._m, self._data = model, model.mj, model.data
        self._usual, self._iterations = model.mj.opt.timestep, model.mj.opt.iterations
        self._h = self._usual
        self._controls = model.data.ctrl
        self._drives = {
            link: link.efforts["drive"].id
            for link in model.links.values()
            if "drive" in link.efforts
        }
        self._gains: dict[Link, object] = {}
        lacks = {
            "restitution": any(shape.spec.restitution for shape in model.shapes.values()),
            "a drive's max_speed": any(
                "cap" in link.joint.efforts for link in model.links.values()
            ),
        }
        for what in (what for what, used in lacks.items() if used and what not in contents.warned):
            warn(f"mujoco:stock runs without {what}, which MuJoCo lacks. Plain mujoco has it.")
            contents.warned.add(what)

    def configure(self, world: WorldSpec[Any]) -> None:
        self._m.opt.iterations = world.iterations or self._iterations

    def substeps(self, dt: float) -> int:
        return max(1, math.ceil(min(dt / self._usual - 1e-6, _MOST_SUBSTEPS)))

    def retime(self, h: float) -> None:
        self._m.opt.timestep = self._h = h
        for link in self._model.links.values():
            self.tune(link)

    def tune(self, link: Link) -> None:
        m, motor = self._m, link.joint.spec.motor
        set_limits(m, link)
        set_spring(m, link)
        if "motor" in link.efforts:
            # A velocity actuator, with a quarter of the gain at which it would be unstable.
            actuator, dof = link.efforts["motor"].id, m.jnt_dofadr[link.dofs[link.main].id]
            gain = 0.5 / (self._h * m.dof_invweight0[dof]) if motor else 0.0
            speed, most = motor or (0.0, 0.0)
            self._set_gains(actuator, 0.0, gain, -most, most)
            self._controls[actuator] = gain * speed
        self.drive(link)

    def drive(self, link: Link) -> None:
        if link in self._drives:
            actuator = self._drives[link]
            position, speed, k, c, effort, least, most, _ = link.joint.spec.drive or (0.0,) * 8
            self._controls[actuator] = effort + k * position + c * speed
            if self._gains.get(link) != (gains := (k, c, least, most)):
                self._set_gains(actuator, *gains)
                self._gains[link] = gains

    def _set_gains(self, actuator: int, k: float, c: float, least: float, most: float) -> None:
        m = self._m
        m.actuator_biasprm[actuator, 1:3] = -k, -c
        m.actuator_forcelimited[actuator] = True
        m.actuator_forcerange[actuator] = max(least, -STRONGEST), min(most, STRONGEST)

    def substep(self, outcome: Any) -> None:
        outcome.taken += 1
        mj.mj_step(self._m, self._data)
