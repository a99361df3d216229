"""A world in the user's units of length, over a driver in metres. At 1 a metre it is not used."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import attrgetter
from typing import Any, TypeVar

from msgspec.structs import replace

from physplug.driver.contract import AnyDriver, TouchTuple
from physplug.driver.extensions import (
    ContactForces,
    ContactPoints,
    PreContact,
    RayCasts,
    SpatialIndex,
    Unitless,
)
from physplug.driver.specs import (
    BodySpec,
    BodyState,
    BodyStates,
    Floats,
    Ids,
    JointLoad,
    JointSpec,
    ShapeSpec,
    Surface,
    WorldSpec,
)
from physplug.geometry.space import Space
from physplug.model.joints import JointType, Traits
from physplug.model.units import times, units_of

_Extension = TypeVar("_Extension")


@lru_cache(maxsize=256)
def _factors(kind: type, factor: float, traits: Traits, within: str) -> list[tuple[str, Any]]:
    """For each field that changes, its factor, or None if it holds a record."""
    slides = traits.slides(within)
    powers = {n: unit and unit.length + unit.sliding * slides for n, unit in units_of(kind).items()}
    return [(name, power and factor**power) for name, power in powers.items() if power != 0]


def scaled(record: Any, factor: float, traits: Traits = JointType._traits, within: str = "") -> Any:
    """A spec with its lengths multiplied. `traits` are those of the joint that it is about."""
    new = {}
    for name, by in _factors(record.__class__, factor, traits, within):
        if value := getattr(record, name):
            new[name] = times(value, by) if by else scaled(value, factor, traits, name)
    return record._replace(**new) if hasattr(record, "_replace") else replace(record, **new)


def scaled_shape(spec: ShapeSpec[Any], factor: float, space: Space) -> ShapeSpec[Any]:
    pieces = tuple([space.scaled(piece, factor) for piece in spec.pieces])
    belt = spec.surface_velocity and times(spec.surface_velocity, factor)
    return replace(spec, pieces=pieces, surface_velocity=belt)


def _passed(name: str) -> Any:
    """A method in which nothing has a length."""
    return property(attrgetter(f"_inner.{name}"))


class ScaledDriver(
    AnyDriver,
    SpatialIndex[Any],
    RayCasts[Any],
    PreContact[Any],
    ContactPoints[Any],
    ContactForces[Any],
):
    """Lengths, speeds and forces scale with the unit; torques and inertias with its square."""

    step, native, hook_shape = map(_passed, ("step", "native", "hook_shape"))
    is_sleeping, set_sleeping = _passed("is_sleeping"), _passed("set_sleeping")
    watch_shape, joint_angle = _passed("watch_shape"), _passed("joint_angle")
    remove_body, remove_shape = _passed("remove_body"), _passed("remove_shape")
    remove_joint, prepare = _passed("remove_joint"), _passed("prepare")

    def __init__(self, inner: AnyDriver, space: Space) -> None:
        self._inner: Any = inner
        self._space = space
        self._out = space.units_per_meter
        self._in = 1 / self._out
        self._joints: dict[int, Traits] = {}

    def extension(self, protocol: type[_Extension]) -> _Extension | None:
        """One that has lengths, and that this class does not scale, is withheld."""
        found: _Extension | None = self._inner.extension(protocol)
        if found is None or issubclass(protocol, Unitless):
            return found
        return self if isinstance(self, protocol) else None

    def configure(self, world: WorldSpec[Any]) -> None:
        self._inner.configure(scaled(world, self._in))

    def add_body(
        self, body: int, spec: BodySpec[Any, Any], state: BodyState[Any, Any, Any]
    ) -> None:
        self._inner.add_body(body, scaled(spec, self._in), scaled(state, self._in))

    def update_body(self, body: int, spec: BodySpec[Any, Any]) -> None:
        self._inner.update_body(body, scaled(spec, self._in))

    def pose(self, body: int) -> tuple[Any, Any]:
        position, rotation = self._inner.pose(body)
        return times(position, self._out), rotation

    def set_pose(self, body: int, position: Any, rotation: Any) -> None:
        self._inner.set_pose(body, times(position, self._in), rotation)

    def velocity(self, body: int) -> tuple[Any, Any]:
        velocity, angular_velocity = self._inner.velocity(body)
        return times(velocity, self._out), angular_velocity

    def set_velocity(self, body: int, velocity: Any, angular_velocity: Any) -> None:
        self._inner.set_velocity(body, times(velocity, self._in), angular_velocity)

    def apply_force(self, body: int, force: Any, torque: Any, wake: bool = True) -> None:
        self._inner.apply_force(body, times(force, self._in), times(torque, self._in**2), wake)

    def apply_impulse(
        self, body: int, impulse: Any, angular_impulse: Any, wake: bool = True
    ) -> None:
        angular = times(angular_impulse, self._in**2)
        self._inner.apply_impulse(body, times(impulse, self._in), angular, wake)

    def _shape(self, spec: ShapeSpec[Any]) -> ShapeSpec[Any]:
        return scaled_shape(spec, self._in, self._space)

    def add_shape(self, shape: int, body: int, spec: ShapeSpec[Any]) -> None:
        self._inner.add_shape(shape, body, self._shape(spec))

    def update_shape(self, shape: int, spec: ShapeSpec[Any]) -> None:
        self._inner.update_shape(shape, self._shape(spec))

    def note_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        self._joints[joint] = spec._traits

    def _joint(self, joint: int, spec: JointSpec[Any]) -> Any:
        traits = self._joints[joint] = spec._traits
        if spec.geared:
            first, second = (self._joints[each].slides() for each in spec.geared)
            spec = replace(spec, ratio=spec.ratio * self._in ** (first - second))
        return scaled(spec, self._in, traits)

    def add_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        self._inner.add_joint(joint, self._joint(joint, spec))

    def update_joint(self, joint: int, spec: JointSpec[Any]) -> None:
        self._inner.update_joint(joint, self._joint(joint, spec))

    def joint_load(self, joint: int) -> Any:
        return scaled(JointLoad(*self._inner.joint_load(joint)), self._out, self._joints[joint])

    def contact_force(self, body: int) -> Any:
        return times(tuple(self._inner.contact_force(body)), self._out)

    def _touches(self, touches: Iterable[TouchTuple[Any]]) -> list[TouchTuple[Any]]:
        out = self._out
        return [
            (first, second, times(point, out), normal, speed * out, impulse * out, gap * out)
            for first, second, point, normal, speed, impulse, gap in touches
        ]

    def watched_touches(self) -> list[TouchTuple[Any]]:
        return self._touches(self._inner.watched_touches())

    def touches(self, body: int | None) -> list[TouchTuple[Any]]:
        return self._touches(self._inner.touches(body))

    def contact_points(self, first: int, second: int) -> Any:
        out = self._out
        return [
            (times(point, out), normal, gap * out, impulse * out)
            for point, normal, gap, impulse in self._inner.contact_points(first, second)
        ]

    def read_bodies(self, bodies: Ids) -> BodyStates:
        states: BodyStates = self._inner.read_bodies(bodies)
        return states._replace(
            positions=states.positions * self._out, velocities=states.velocities * self._out
        )

    def set_poses(self, bodies: Ids, positions: Floats, rotations: Floats) -> None:
        self._inner.set_poses(bodies, positions * self._in, rotations)

    def set_velocities(self, bodies: Ids, velocities: Floats, angular_velocities: Floats) -> None:
        self._inner.set_velocities(bodies, velocities * self._in, angular_velocities)

    def apply_forces(self, bodies: Ids, forces: Floats, torques: Floats, wake: bool) -> None:
        self._inner.apply_forces(bodies, forces * self._in, torques * self._in**2, wake)

    def apply_impulses(self, bodies: Ids, impulses: Floats, angular: Floats, wake: bool) -> None:
        self._inner.apply_impulses(bodies, impulses * self._in, angular * self._in**2, wake)

    def shapes_near_box(self, lower: Any, upper: Any) -> Any:
        return self._inner.shapes_near_box(*times((lower, upper), self._in))

    def shapes_near_ray(self, start: Any, end: Any) -> Any:
        return self._inner.shapes_near_ray(*times((start, end), self._in))

    def cast_ray(self, start: Any, end: Any, mask: int, sensors: bool, nearest: bool) -> Any:
        return self._inner.cast_ray(*times((start, end), self._in), mask, sensors, nearest)

    def set_pre_contact(self, hook: Callable[[int, int, Any, Any], Surface | None] | None) -> None:
        out = self._out

        def in_meters(first: int, second: int, point: Any, normal: Any) -> Surface | None:
            point = (point[0] * out, point[1] * out) if len(point) == 2 else times(point, out)
            surface = hook(first, second, point, normal) if hook else None
            return scaled(surface, 1 / out) if surface and surface.speed else surface

        self._inner.set_pre_contact(hook and in_meters)


class ScaledPlanarDriver(ScaledDriver):
    """The calls that a game in pixels makes by the thousand, spelt out for speed."""

    def pose(self, body: int) -> tuple[Any, Any]:
        (x, y), rotation = self._inner.pose(body)
        return (x * self._out, y * self._out), rotation

    def velocity(self, body: int) -> tuple[Any, Any]:
        (x, y), angular_velocity = self._inner.velocity(body)
        return (x * self._out, y * self._out), angular_velocity

    def set_velocity(self, body: int, velocity: Any, angular_velocity: Any) -> None:
        x, y = velocity
        self._inner.set_velocity(body, (x * self._in, y * self._in), angular_velocity)
