"""A joint's position, speed and error, worked out from its bodies so that all engines agree."""

import math
from collections.abc import Mapping
from typing import Any

from physplug.driver.extensions import CountedTwist
from physplug.driver.specs import JointSpec
from physplug.geometry.joint_frames import angle_between
from physplug.model.vectors import Vec3
from physplug.runtime.objects.actors import LiveActor
from physplug.runtime.state.joint_specs import span
from physplug.runtime.state.records import JointRecord
from physplug.runtime.state.simulation import Simulation


class Readings:
    __slots__ = ("_actors", "_sim")

    def __init__(self, sim: Simulation, actors: Mapping[int, LiveActor]) -> None:
        self._sim, self._actors = sim, actors

    def _pose(self, body: int) -> tuple[Any, Any]:
        actor = self._actors.get(body)
        return (self._sim.space.zero, self._sim.space.identity) if actor is None else actor._pose()

    def _spin(self, body: int) -> Any:
        actor = self._actors.get(body)
        return self._sim.space.still if actor is None else actor.angular_velocity

    def _velocity_at(self, body: int, point: Any) -> Any:
        actor = self._actors.get(body)
        return self._sim.space.zero if actor is None else actor.velocity_at(point)

    def _axis(self, spec: JointSpec[Any]) -> Any:
        return spec.axis.rotated(self._pose(spec.first)[1])

    def anchors(self, spec: JointSpec[Any]) -> tuple[Any, Any]:
        return (
            self._sim.space.to_world(self._pose(spec.first), spec.first_anchor),
            self._sim.space.to_world(self._pose(spec.second), spec.second_anchor),
        )

    def angle(self, record: JointRecord) -> float:
        spec = record.spec
        if self._sim.space.dimensions in record.definition.joint._traits.counted_in:
            turned = self._sim.driver.joint_angle(record.id)
            if not math.isfinite(turned):
                self.anchors(spec)
                self._sim.fail(f"the angle of a {spec.type} joint is no longer finite")
            return turned
        if hasattr(record.definition.joint, "reference_rotation"):
            rotations = self._pose(spec.first)[1], self._pose(spec.second)[1]
            turned = angle_between(self._sim.space, record.definition.joint, *rotations)
            counter = self._sim.driver.extension(CountedTwist) if spec.type == "spherical" else None
            return counter.joint_twist(record.id) if counter else turned
        return 0.0

    def travel(self, spec: JointSpec[Any]) -> float:
        first, second = self.anchors(spec)
        gap = second - first
        return float(gap.dot(self._axis(spec)) if spec._traits.holds == "line" else gap.length)

    def speed(self, spec: JointSpec[Any]) -> float:
        if spec._traits.position == "angle":
            spin = self._spin(spec.second) - self._spin(spec.first)
            if spec.frames is None:
                return float(spin)
            if spec.type == "wheel":
                axle = Vec3(0.0, 1.0, 0.0).rotated(self._pose(spec.second)[1] * spec.frames[1])
                return float(spin.dot(axle))
            return float(spin.dot(self._axis(spec)))
        first, second = self.anchors(spec)
        if spec._traits.slides():
            first, direction = second, self._axis(spec)
        else:
            direction = (second - first).normalized()
        parting = self._velocity_at(spec.second, second) - self._velocity_at(spec.first, first)
        return float(parting.dot(direction))

    def error(self, record: JointRecord) -> float:
        spec = record.spec
        first, second = self.anchors(spec)
        gap = second - first
        match spec._traits.holds:
            case "point":
                return float(gap.length)
            case "line":
                axis = self._axis(spec)
                slides = spec._traits.slides() or spec.spring is not None
                return float((gap - axis * gap.dot(axis)).length if slides else gap.length)
            case "length" if spec.spring is None:
                return abs(
                    span(self._sim.space, record.definition.joint, first, second) - spec.length
                )
            case "reach":
                return max(float(gap.length) - spec.length, 0.0)
            case _:
                return 0.0
