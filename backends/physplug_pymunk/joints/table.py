"""All joints of a world. Those that are apart are closed here, as Chipmunk would kick them."""

from collections.abc import Callable, Iterable

import pymunk

from physplug.plugin import JointSpec
from physplug.plugin.emulation.actuation import steady_speed
from physplug.plugin.emulation.joint_closing import close_joints
from physplug_pymunk.bodies import Body, BodyTable, Pair
from physplug_pymunk.joints.actuators import Actuator
from physplug_pymunk.joints.constraints import CustomConstraint
from physplug_pymunk.joints.joint import Joint
from physplug_pymunk.joints.loads import MeanImpulses
from physplug_pymunk.joints.softness import Softness
from physplug_pymunk.joints.stops import Stops
from physplug_pymunk.records import Callbacks


class JointTable:
    def __init__(self, space: pymunk.Space, bodies: BodyTable, callbacks: Callbacks) -> None:
        self._space, self._bodies, self._callbacks = space, bodies, callbacks
        self.all: dict[int, Joint] = {}
        self.driven: dict[int, Joint] = {}
        """Those whose motors turn."""
        self._gears: dict[int, Joint] = {}
        self._stops: Stops | None = None
        self._maybe_apart: dict[int, None] = {}
        self._slack: dict[int, Joint] = {}
        self._softness: Softness | None = None
        self._h = self._dt = 0.0
        self.means = MeanImpulses(())
        self._custom: list[CustomConstraint] = []
        self._actuators: list[Actuator] = []

    def set_step(self, h: float, dt: float) -> None:
        if (h, dt) != (self._h, self._dt):
            self._h, self._dt = h, dt
            self.refit(self.all)

    def add(self, index: int, spec: JointSpec) -> Joint:
        first, second = self._bodies.all[spec.first], self._bodies.all[spec.second]
        geared = [self.all[other] for other in spec.geared or ()]
        joint = self.all[index] = Joint(spec, first, second, geared)
        if geared:
            self._gears[index] = joint
        first.joints[index] = second.joints[index] = spec.collide
        self.refit([index])
        self._maybe_apart[index] = None
        return joint

    def change(self, index: int, spec: JointSpec) -> None:
        joint = self.all[index]
        old, joint.spec = joint.spec, spec
        if (old.limits, old.length, not old.spring) != (spec.limits, spec.length, not spec.spring):
            self._maybe_apart[index] = self._stops = None
        self._bodies.wake(joint.first)
        self._bodies.wake(joint.second)
        self.refit([index])

    def remove(self, index: int) -> None:
        joint = self.all.pop(index)
        joint.dismantle(self._space)
        del joint.first.joints[index], joint.second.joints[index]
        for table in (self._gears, self._maybe_apart, self._slack, self.driven):
            table.pop(index, None)
        self._softness = self._stops = None

    def detach(self, body: Body) -> None:
        """Take a body's joints out of the space until `attach`."""
        for index in self._concerning(body):
            self.all[index].dismantle(self._space)
            self._softness = self._stops = None
        self.suspect(body)

    def attach(self, body: Body) -> None:
        self.refit(self._concerning(body))
        if body.joints:
            self._stops = None

    def _concerning(self, body: Body) -> list[int]:
        """Its joints, and the gears that couple one of them."""
        gears = self._gears.items() if body.joints else ()
        coupled = (
            index
            for index, gear in gears
            if any(body in (joint.first, joint.second) for joint in gear.geared)
        )
        return [*body.joints, *coupled]

    def suspect(self, body: Body) -> None:
        self._maybe_apart.update(dict.fromkeys(body.joints))

    def refit(self, indices: Iterable[int]) -> None:
        for index in indices:
            joint = self.all[index]
            if joint.update(self._space, self._callbacks, self._h, self._dt):
                self._softness = self._stops = None
            if steady_speed(joint.spec) and joint.parts:
                self.driven[index] = joint
            else:
                self.driven.pop(index, None)

    def begin_step(self, dt: float, move: Callable[[Body, Pair, float], None]) -> None:
        if self._maybe_apart:
            self._close(move)
        for index, joint in list(self._slack.items()):
            if not any(map(self._bodies.is_sleeping, (joint.spec.first, joint.spec.second))):
                if not joint.take_up_slack(dt):
                    del self._slack[index]
                self.refit([index])
        if self._softness is None:  # parts have come or gone
            self._softness = Softness(self.all.values())
            parts = [part for joint in self.all.values() for part in joint.parts.values()]
            self.means = MeanImpulses(parts)
            self._custom = [part for part in parts if isinstance(part, CustomConstraint)]
            self._actuators = [Actuator(j) for j in self.all.values() if "damper" in j.parts]
        self.means.begin_step()
        self._stops = self._stops or Stops(self.all.values())
        self._stops.pace_ropes(self._h)

    def scale_impulses(self, factor: float) -> None:
        """Call after `begin_step`."""
        self.means.scale_last(factor)
        for part in self._custom:
            part.scale_impulse(factor)

    def _close(self, move: Callable[[Body, Pair, float], None]) -> None:
        bodies, joints = self._bodies.all, self.all
        suspects, self._maybe_apart = [i for i in self._maybe_apart if joints[i].parts], {}
        try:
            poses = close_joints(
                suspects,
                lambda index: (joints[index].spec, joints[index].angle),
                lambda index: (bodies[index].spec, bodies[index].pose()),
                lambda index: (joint for joint in bodies[index].joints if joints[joint].parts),
            )
        except (ArithmeticError, ValueError):
            return  # Poses that are not finite, which the runtime reports.
        for index, (position, angle) in poses.items():
            move(bodies[index], position, angle)
        self._slack.update(
            {index: joints[index] for index in suspects if joints[index].allow_gap()}
        )

    def before_solve(self, h: float, passes: int) -> None:
        """Call in each sub-step, once Chipmunk has set up the constraints."""
        if self._softness and self._stops:
            self._softness.before_solve(passes)
            self._stops.before_solve(h)
        for actuator in self._actuators:
            actuator.before_solve(h)

    def after_solve(self, substep: int) -> None:
        self.means.after_solve()
        for part in self._custom:
            part.count_impulse(substep)
        for actuator in self._actuators:
            actuator.after_solve(substep)
