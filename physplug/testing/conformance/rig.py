"""The bench that a case works at.

Cases are written in the x-y plane. The rig lifts their points, angles and shapes into a 3D world,
so that one experiment serves both.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import physplug as pp

G = 10.0

Body: TypeAlias = pp.DynamicActor[Any, Any, Any]
Actor: TypeAlias = pp.Actor[Any, Any, Any]
Joint: TypeAlias = pp.Joint[Any, Any, Any]
World: TypeAlias = pp.World[Any, Any, Any]

_VECTORS = {"position", "velocity", "offset", "anchor", "axis", "point", "gravity"}
_PAIRS = {"anchors", "local_anchors", "ground_anchors"}


class Reading(NamedTuple):
    """One measurement. A yes-or-no question has an `error` of 0 or infinity."""

    what: str
    """What was measured."""
    measured: float | bool
    """What the backend gave."""
    expected: float | bool
    """What the law says."""
    error: float
    """How far off it is, on the scale of the case's tolerance."""

    def __str__(self) -> str:
        if isinstance(self.expected, bool):
            return f"{self.what}: {'yes' if self.measured else 'no'}"
        return f"{self.what}: {self.measured:.5g}, and should be {self.expected:.5g}"


class Rig:
    world: World

    def __init__(
        self, system: pp.PhysicsSystem, dimensions: int, settings: Mapping[str, Any]
    ) -> None:
        """`settings` are those of every world, where a case does not give its own."""
        self.system, self.dimensions, self._settings = system, dimensions, settings
        self.readings: list[Reading] = []

    # Judging

    def expect(self, what: str, measured: float, expected: float, scale: float = 0.0) -> None:
        """Record an error as a share of `scale`, which by default is the expected value."""
        scale = abs(scale or expected)
        error = abs(measured - expected) / scale if scale else math.inf
        error = error if math.isfinite(error) else math.inf
        self.readings.append(Reading(what, float(measured), float(expected), float(error)))

    def confirm(self, what: str, holds: object) -> None:
        self.readings.append(Reading(what, bool(holds), True, 0.0 if holds else math.inf))

    # Building

    def start(self, gravity: Sequence[float] = (0, -G), **options: Any) -> World:
        """A new world for what follows. Sleep is off unless asked for, as it would hide creep."""
        usual = {**self._settings, **self._lift(gravity=gravity, sleep=False)}
        self.world = self.system.create_world(**usual | options)
        return self.world

    def rebuilt(self, world: World) -> World:
        """A copy whose driver is filled anew, as on a change of backend."""
        snapshot: Any = world.snapshot()
        snapshot.engine = None
        return self.system.create_world(snapshot)

    def start_weightless(self, **options: Any) -> World:
        return self.start((0, 0), **options)

    def ball(self, radius: float = 0.5, **placing: Any) -> Any:
        return (pp.Circle if self.dimensions == 2 else pp.Sphere)(
            radius=radius, **self._lift(**placing)
        )

    def box(self, width: float = 1.0, height: float = 1.0, depth: float = 1.0, **rest: Any) -> Any:
        return pp.Box(size=(width, height, depth)[: self.dimensions], **self._lift(**rest))

    def dynamic(self, *shapes: Any, **options: Any) -> Body:
        return self.world.create_dynamic_actor(*shapes, **self._lift(**options))

    def movable(self, *shapes: Any, **options: Any) -> pp.MovableActor[Any, Any, Any]:
        return self.world.create_movable_actor(*shapes, **self._lift(**options))

    def static(self, *shapes: Any, **options: Any) -> Actor:
        return self.world.create_static_actor(*shapes, **self._lift(**options))

    def floor(self, **options: Any) -> Actor:
        """A static slab whose top passes through the origin."""
        return self.static(self.box(60, 1, 60, offset=(0, -0.5)), **options)

    def weight(self, mass: float = 1.0, inertia: float = 1.0, **options: Any) -> Body:
        """A ball of known mass and inertia, small enough to touch nothing."""
        return self.dynamic(self.ball(0.1), mass=mass, inertia=inertia, **options)

    def join(
        self, kind: Callable[..., Any], first: Any, second: Any = None, /, **settings: Any
    ) -> Joint:
        return self.world.create_joint(kind(**self._lift(**settings)), first, second)

    # Between the plane and the world's own space

    def vector(self, x: float, y: float) -> Any:
        return pp.Vec2(x, y) if self.dimensions == 2 else pp.Vec3(x, y, 0.0)

    def about_z(self, amount: float) -> Any:
        return amount if self.dimensions == 2 else pp.Vec3(0.0, 0.0, amount)

    def turn(self, angle: float) -> Any:
        return angle if self.dimensions == 2 else pp.Quaternion.from_axis_angle((0, 0, 1), angle)

    def z_part(self, angular: Any) -> float:
        return float(angular if self.dimensions == 2 else angular[2])

    def spin(self, actor: Actor) -> float:
        return self.z_part(actor.angular_velocity)

    def angle(self, actor: Actor) -> float:
        if self.dimensions == 2:
            return float(actor.rotation)
        x, y, _ = pp.Vec3(1.0, 0.0, 0.0).rotated(actor.rotation)
        return math.atan2(y, x)

    def _lift(self, **options: Any) -> dict[str, Any]:
        for key, value in options.items():
            if key in _VECTORS and len(value) == 2:
                options[key] = self.vector(*value)
            elif key in _PAIRS:
                options[key] = tuple(self.vector(*point) for point in value)
            elif key == "rotation" and isinstance(value, int | float):
                options[key] = self.turn(value)
            elif key == "angular_velocity" and isinstance(value, int | float):
                options[key] = self.about_z(value)
        return options

    # Measuring

    def run(self, seconds: float) -> None:
        self.world.run(seconds=seconds)

    def trace(self, read: Callable[[], float], seconds: float) -> list[float]:
        """A value now and after each step."""
        values = [read()]
        for _ in range(round(seconds / self.world.time_step)):
            self.world.step()
            values.append(read())
        return values

    def rate(self, read: Callable[[], float], seconds: float) -> float:
        """The mean rate at which a value changes from now on."""
        value, time = read(), self.world.time
        self.run(seconds)
        return (read() - value) / (self.world.time - time)

    def oscillation(self, read: Callable[[], float], seconds: float) -> tuple[float, float]:
        """The undamped frequency and the damping ratio of a value that swings about 0.

        Both are NaN unless it crosses 0 three times.
        """
        x = self.trace(read, seconds)
        crossed = [i for i in range(1, len(x)) if (x[i - 1] < 0) != (x[i] < 0)][:3]
        if len(crossed) < 3:
            return math.nan, math.nan
        a, b, c = crossed
        first, last = (i - x[i] / (x[i] - x[i - 1]) for i in (a, c))
        # Each half swing encloses exp(-πζ / sqrt(1 - ζ²)) of the area of the one before.
        decay = math.log(abs(sum(x[a:b]) / sum(x[b:c])))
        ratio = decay / math.hypot(math.pi, decay)
        return 1 / ((last - first) * self.world.time_step * math.sqrt(1 - ratio**2)), ratio
