"""When bodies sleep and wake, where Chipmunk's own rule is not physplug's."""

import pymunk

from physplug.plugin.emulation.actuation import steady_speed
from physplug_pymunk.bodies import Body, BodyTable
from physplug_pymunk.joints.table import JointTable
from physplug_pymunk.records import BodyField, SpaceField, array_in, lib
from physplug_pymunk.shapes import Shape, ShapeTable

TIME_TO_SLEEP = 0.5
RESTING_SPEED = 0.01
_NEAR = 0.2
_TOUCHING = 0.02


class Sleep:
    def __init__(
        self, space: pymunk.Space, bodies: BodyTable, shapes: ShapeTable, joints: JointTable
    ) -> None:
        self._bodies, self._shapes, self._joints = bodies, shapes, joints
        self._islands = array_in(space, SpaceField.SLEEPING_ISLANDS)
        self.restless: dict[int, Body] = {}
        """The bodies that may not sleep."""
        self.hanging: dict[int, Body] = {}
        """The bodies that started asleep and have not woken yet."""

    def begin_step(self, allowed: bool) -> None:
        bodies = self._bodies
        for body in self.restless.values():
            bodies.wake(body)
        for joint in self._joints.driven.values():
            stalled = not joint.speed / steady_speed(joint.spec) > 0.5
            if not (joint.first.asleep or joint.second.asleep or stalled):
                bodies.wake(joint.first)
                bodies.wake(joint.second)
        for body in list(self.hanging.values()):
            if not bodies.is_sleeping(body.id) or self._has_neighbour(body):
                del self.hanging[body.id]
                bodies.wake(body)
        # Putting one body to sleep directly corrupts Chipmunk's islands if it touches another.
        for index in [index for index in bodies.drowsy if bodies.simulated[index]]:
            del bodies.drowsy[index]
            if allowed:
                bodies.all[index].record[BodyField.IDLE_TIME] = TIME_TO_SLEEP

    def _has_neighbour(self, body: Body) -> bool:
        return any(
            not other.spec.sensor
            and shape.spec.filter.collides_with(other.spec.filter)
            and not body.kept_apart_from(other.body)
            for shape in self._shapes.on(body)
            if not shape.spec.sensor
            for other in self._shapes.near(shape, _NEAR)
        )

    def wake_near(self, shape: Shape) -> None:
        if self._islands.num:
            for other in self._shapes.near(shape, _TOUCHING):
                lib.cpBodyActivate(other.body.pointer)

    def wake_with_neighbours(self, body: Body) -> None:
        self._bodies.wake(body)
        if body.dynamic or not self._islands.num:
            return
        ends = [end for arbiter in body.arbiters() for end in (arbiter.body_a, arbiter.body_b)]
        for index in body.joints:
            joint = self._joints.all[index]
            ends += (joint.first.pointer, joint.second.pointer)
        for end in ends:
            lib.cpBodyActivate(end)
