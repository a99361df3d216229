"""Named postures of a robot, such as `home`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from physplug.model import checks
from physplug.model.description import Description, Rotation, Vector
from physplug.model.errors import InvalidValueError
from physplug.model.units import Point, Unit, Velocity
from physplug.model.vectors import ZERO


class Pose(Description, frozen=True):
    """Where a keyframe has an actor whose place no joint's position gives, such as a free root."""

    actor: str
    """The actor's name."""
    position: Point = ZERO
    """Of the actor's origin in the world, in m."""
    rotation: Annotated[Rotation, Unit(kind="rotation")] = 0.0
    """An angle in radians, or in 3D a quaternion (x, y, z, w)."""
    velocity: Velocity = ZERO
    """Of the centre of mass, in m/s."""
    angular_velocity: Annotated[float | Vector, Unit(time=-1, kind="turn")] = 0.0
    """In rad/s: a number in 2D, and in 3D a vector in the world's frame."""

    def __post_init__(self) -> None:
        checks.instance(self.actor, str, "a pose's actor")
        self._check(checks.vector, "position", "velocity")
        self._check(checks.rotation, "rotation")
        self._check(checks.angular, "angular_velocity")


class Keyframe(Description, frozen=True):
    """A posture that a scene names. It does nothing until a program applies it."""

    name: str
    """What a program finds it by."""
    positions: Mapping[str, float] = {}
    """Of revolute and prismatic joints by name, in radians or m."""
    speeds: Mapping[str, float] = {}
    """Of those joints that move, in rad/s or m/s."""
    controls: Mapping[str, float] = {}
    """What the actuator on each joint is given, in the units of its file, where that is not 0."""
    poses: Sequence[Pose] = ()
    """Of the actors that float freely, turn on a ball joint or are moved by the program."""

    def __post_init__(self) -> None:
        checks.instance(self.name, str, "a keyframe's name")
        self._check(_by_joint, "positions", "speeds", "controls")
        self._check(lambda poses, what: checks.instances(poses, Pose, what), "poses")


def _by_joint(values: Any, what: str) -> dict[str, float]:
    if not isinstance(values, Mapping):
        raise InvalidValueError(f"{what} must map joints' names to numbers, not {values!r:.60}.")
    return {
        checks.instance(name, str, "a joint's name"): checks.number(value, f"{what} of {name!r}")
        for name, value in values.items()
    }
