"""One compiled model at work: its steps, and what each leaves behind."""

from collections import defaultdict
from typing import Any

import numpy as np

from physplug.plugin import (
    Floats,
    JointLoad,
    SimulationError,
    TouchTuple,
    Triple,
    WorldSpec,
)
from physplug_mujoco import rigid
from physplug_mujoco.contacts import Contacts, Sensors, copy_contacts, force_on, touches
from physplug_mujoco.contents import Contents
from physplug_mujoco.engine import mj
from physplug_mujoco.loads import NO_LOAD, Forces, copy_forces, mean_load
from physplug_mujoco.model import Model
from physplug_mujoco.states import States
from physplug_mujoco.stock import Stock

_WARNING = mj.mjtWarning
_BAD_NUMBERS = (_WARNING.mjWARN_BADQPOS, _WARNING.mjWARN_BADQVEL, _WARNING.mjWARN_BADQACC)


class Simulation:
    def __init__(self, contents: Contents, options: dict[str, Any]) -> None:
        self._contents = contents
        self.model = model = Model(contents, options if contents.stock else rigid.OPTIONS)
        self.states = States(model, contents)
        self.profile = (Stock if contents.stock else rigid.Rigid)(model, contents)
        self.sensors = Sensors(model, lambda body: contents.bodies[body].kind == "dynamic")
        # MuJoCo prints a warning only if it has counted none of its kind.
        self._warnings = model.data.warning.number
        self._warnings[:] = 1
        self._all_well = self._warnings.tobytes()
        specs = [contents.bodies[body] for body in model.ours.tolist()]
        rates = [[spec.linear_damping] * 3 + [spec.angular_damping] * 3 for spec in specs]
        damping = np.array(rates).reshape(-1, 6) * np.array([bool(s.mass) for s in specs])[:, None]
        self._damping = damping if damping.any() else None
        self._lifts = np.array([1 - s.gravity_scale if s.mass else 1.0 for s in specs])
        self._blows, self._steers = None, bool(len(self.states.steered))
        self.configure(contents.world)
        self.retime(contents.world.time_step)

    def configure(self, world: WorldSpec[Any]) -> None:
        m, theirs = self.model.mj, self.model.theirs
        m.opt.gravity = world.gravity
        self._steady = np.zeros((m.nbody, 6))
        self._steady[theirs, :3] = -np.outer(self._lifts * m.body_mass[theirs], world.gravity)
        self._forced, self._dt = True, 0.0
        self.profile.configure(world)

    @np.errstate(all="ignore")
    def write(self, poses: bool) -> None:
        """Take the bodies' velocities, and their poses if those were set too."""
        if poses:
            self.states.write_poses()
        self._blows = self.states.write_velocities()
        self._contents.kicks[:] = 0

    @np.errstate(all="ignore")
    def retime(self, dt: float) -> None:
        self._count = self._contents.world.substeps or self.profile.substeps(dt)
        self.profile.retime(dt / self._count)
        self._dt = dt

    def begin(self, dt: float, forces: Floats | None) -> "Outcome":
        if dt != self._dt:
            self.retime(dt)
        if self._forced or forces is not None or self._damping is not None:
            self._apply(forces, dt)
        outcome = Outcome(self, dt, self._count, self._blows)
        self._blows = None
        return outcome

    def run(self, outcome: "Outcome", watching: object) -> None:
        """The sub-steps that are still to be taken."""
        try:
            while outcome.taken < self._count and outcome.wrecked is None:
                if outcome.taken:
                    outcome.note()
                    if watching and self.sensors.geoms:
                        outcome.crossings += tuple(self.sensors.overlaps(self.states.look()))
                self.profile.substep(outcome)
                if self._warnings.tobytes() != self._all_well:
                    outcome.wrecked = self._wrecked()
        except mj.FatalError as error:
            raise SimulationError(f"MuJoCo failed: {str(error).splitlines()[0]}") from None
        if self._steers:
            self.model.data.qvel[self.states.steered] = self.states.steering

    @np.errstate(all="ignore")
    def _apply(self, forces: Floats | None, dt: float) -> None:
        model, applied = self.model, self.model.data.xfrc_applied
        applied[:] = self._steady
        if forces is not None:
            applied[model.theirs[: model.reals]] += forces[model.ours[: model.reals]]
        if self._damping is not None:
            self.states.look()
            momenta = self.states.momenta(self.states.motions())
            applied[model.theirs] += momenta * np.expm1(-self._damping * dt) / dt
        self._forced = forces is not None

    def _wrecked(self) -> int:
        """The body whose state MuJoCo has given up on. Any other warning is raised."""
        model, m = self.model, self.model.mj
        raised = [_WARNING(kind) for kind in (self._warnings != 1).nonzero()[0].tolist()]
        kind = next((each for each in _BAD_NUMBERS if each in raised), raised[0])
        place = model.data.warning[kind].lastinfo
        if kind not in _BAD_NUMBERS:
            raise SimulationError(f"MuJoCo warns: {mj.mju_warningText(kind, place)}")
        if kind == _WARNING.mjWARN_BADQPOS:
            body = m.jnt_bodyid[np.searchsorted(m.jnt_qposadr, place, side="right") - 1]
        else:
            body = m.dof_bodyid[place]
        return int(model.ours[model.theirs == body][0])


class Outcome:
    """One step's contacts and loads. The last sub-step's are left in MuJoCo until asked for."""

    # Defaults, as most steps are never asked anything.
    taken = 0
    crossings: tuple[TouchTuple[Triple], ...] = ()
    """Sensors' overlaps within the step."""
    wrecked: int | None = None
    _contacts: tuple[Contacts | None, ...] = ()
    _forces: tuple[Forces, ...] = ()
    _overlaps: list[TouchTuple[Triple]] | None = None
    _by_body: dict[int | None, list[Any]] | None = None

    def __init__(self, simulation: Simulation, dt: float, count: int, blows: Any) -> None:
        self.simulation, self._dt, self._count, self._blows = simulation, dt, count, blows

    def note(self) -> None:
        model = self.simulation.model
        if len(self._contacts) < self.taken:
            forces = (copy_forces(model.mj, model.data),) if model.links else ()
            self._contacts += (copy_contacts(model.data),)
            self._forces += forces

    def finish(self) -> None:
        """Take what is still needed from MuJoCo's data."""
        self.note()
        if self._overlaps is None:
            sensors, states = self.simulation.sensors, self.simulation.states
            self._overlaps = list(sensors.overlaps(states.look())) if sensors.geoms else []

    def load(self, joint: int) -> JointLoad[Triple, Triple]:
        model = self.simulation.model
        if joint not in model.links or self.wrecked is not None:
            return NO_LOAD
        self.finish()
        return mean_load(model, model.links[joint], self._forces, self._blows, self._dt)

    def contact_force(self, body: int) -> Any:
        model = self.simulation.model
        self.finish()
        its = model.body_ids.get(body, -1)
        forces = (force_on(model, found, its) for found in self._contacts if found)
        return sum(forces, np.zeros(3)) / self._count

    def during(self, chosen: Any) -> list[TouchTuple[Triple]]:
        """The touches of the geoms that `chosen` marks."""
        return [touch for touch, _ in self._touches(chosen, latest=False)]

    def at_the_end(self, body: int | None) -> list[tuple[TouchTuple[Triple], list[Any]]]:
        """Each touch of a body, or of all, and what it must not outlast: its shapes, and the places
        of bodies that have parted."""
        if self._by_body is None:
            model, by_body = self.simulation.model, defaultdict(list)
            for touch, parted in self._touches(np.ones(model.mj.ngeom, np.bool_), latest=True):
                bodies = [model.shapes[shape].body for shape in touch[:2]]
                needs = [("shape", shape) for shape in touch[:2]]
                needs += [("place", body) for body in bodies if parted]
                for key in (None, *bodies) if touch[5] or not parted else ():
                    by_body[key].append((touch, needs))
            self._by_body = by_body
        return self._by_body.get(body, [])

    def _touches(self, chosen: Any, latest: bool) -> list[tuple[TouchTuple[Triple], bool]]:
        model = self.simulation.model
        if self.wrecked is not None:
            return []
        self.finish()
        found = list(touches(model, self._contacts, chosen, self._dt / self._count, latest))
        if overlaps := (*(self._overlaps or ()), *(() if latest else self.crossings)):
            shapes = set(model.shape_of[chosen].tolist())
            found += [(touch, False) for touch in overlaps if not shapes.isdisjoint(touch[:2])]
        return found
