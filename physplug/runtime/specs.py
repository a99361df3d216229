"""The records that pass between the runtime and a Driver. All are checked, and in SI units."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeAlias

from msgspec import Struct
from typing_extensions import TypeVar

from physplug.model.actors import ActorKind
from physplug.model.materials import Filter
from physplug.model.pieces import Piece
from physplug.model.scene import BackendOption
from physplug.model.vectors import Quaternion

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Ids: TypeAlias = NDArray[np.int32]
    Floats: TypeAlias = NDArray[np.float64]
    Flags: TypeAlias = NDArray[np.bool_]
else:
    Ids = Floats = Flags = Any

# A vector, a rotation, and an angular velocity or torque. The defaults are those of 2D.
V = TypeVar("V", default=tuple[float, float])
R = TypeVar("R", default=float)
A = TypeVar("A", default=float)
# An inertia, and a piece of a shape.
J = TypeVar("J", default=float)
P = TypeVar("P", default=Piece)

GROUND = 0
"""The id of the static body, at the origin and without shapes, that stands for the world."""


class WorldSpec(Struct, Generic[V], frozen=True, kw_only=True):
    gravity: V
    time_step: float
    """The usual length of a step. Any other may be asked for."""
    substeps: int | None
    iterations: int | None
    """Solver passes in each sub-step. None, here and above, is the driver's own default."""
    restitution_threshold: float
    sleep: bool
    continuous: bool
    skin: float
    """Round polygons, capsules and edges, but not circles, by what the engine lacks of this."""
    threads: int
    options: Mapping[str, BackendOption]
    """Only those that the Backend declares."""


class BodySpec(Struct, Generic[V, J], frozen=True, gc=False):
    """All about a body but its state. A body that is not dynamic has a mass of 0."""

    kind: ActorKind
    mass: float
    center: V
    """The centre of mass, from the body's origin."""
    inertia: J
    """About the centre of mass. At 0 nothing turns the body, though a set spin goes on."""
    linear_damping: float = 0.0
    angular_damping: float = 0.0
    """Speed decays as exp(-damping * t)."""
    gravity_scale: float = 1.0
    bullet: bool = False
    """Must not pass through dynamic bodies either."""
    can_sleep: bool = True
    enabled: bool = True
    """A disabled body keeps its state, but it and its shapes and joints do nothing."""


class BodyState(NamedTuple, Generic[V, R, A]):
    position: V
    """Of the origin."""
    rotation: R
    velocity: V
    """Of the centre of mass."""
    angular_velocity: A
    sleeping: bool = False
    """A body that starts asleep wakes in its first step if another's shape is within 0.2 m."""


class BodyStates(NamedTuple):
    """A `BodyState` for each of some bodies, as arrays with a row each."""

    positions: Floats
    rotations: Floats
    velocities: Floats
    angular_velocities: Floats
    sleeping: Flags


class ShapeSpec(Struct, Generic[P], frozen=True, gc=False):
    """One shape, which may take several of the engine's. It adds no mass to its body."""

    pieces: tuple[P, ...]
    friction: float
    """A pair has sqrt(a * b)."""
    restitution: float
    """A pair has max(a, b)."""
    filter: Filter
    sensor: bool
    """Pushes nothing. It senses what is no sensor, if one of the two bodies is dynamic."""


class SpringSpec(NamedTuple):
    """One spring in both forms; take the one the engine knows. All 0 is free."""

    frequency: float
    damping_ratio: float
    stiffness: float
    damping: float


class MotorSpec(NamedTuple):
    speed: float
    max_effort: float


JointKind: TypeAlias = Literal[
    "revolute",
    "prismatic",
    "wheel",
    "weld",
    "distance",
    "rope",
    "pulley",
    "gear",
    "friction",
    "motor",
    "mouse",
    "spherical",
    "universal",
]


class JointSpec(Struct, Generic[V], frozen=True, kw_only=True):
    """A joint between two different bodies, of which neither need be dynamic.

    Travel is the second anchor's distance from the first along `axis`.

    | type      | holds                          | reads                                       |
    |-----------|--------------------------------|---------------------------------------------|
    | revolute  | anchors together               | limits, motor, spring and target: on angle  |
    | prismatic | anchors on axis, angle 0       | limits, motor, spring and target: on travel |
    | wheel     | anchors on axis, travel 0      | spring: on travel; motor: on angle          |
    | weld      | anchors together, angle 0      | spring: on angle                            |
    | distance  | anchors `length` apart, even 0 | spring: on the distance                     |
    | rope      | anchors within `length`        |                                             |
    | pulley    | first + ratio * second rope    | ground_anchors, ratio, length (that sum)    |
    | gear      | first + ratio * second joint   | geared, ratio; the sum stays as it starts   |
    | friction  | no relative motion at anchors  | max_force, max_torque                       |
    | motor     | anchors together, angle target | max_force, max_torque, correction           |
    | mouse     | anchors together               | spring, max_force; `first` is GROUND        |

    Without a spring, what a joint holds is rigid. A motor joint's second anchor is its body's
    origin. A gear's bodies are the second bodies of its two joints.

    In 3D, `frames` has a rotation in each body's frame, and at rest the two meet in the world.
    Their x is `axis`. From the first to the second, with Rx a turn about x:

    | type      | rotation allowed         | reads                                             |
    |-----------|--------------------------|---------------------------------------------------|
    | revolute  | Rx(angle)                | as in 2D                                          |
    | prismatic | none                     | as in 2D                                          |
    | weld      | none                     | spring: on all three angles                       |
    | wheel     | Rx(steering) Ry(angle)   | as in 2D, and steering                            |
    | universal | Rx(angle) Ry(second)     | limits, motor: on angle; second_limits; spring    |
    | spherical | any                      | swing_limit: between the two x axes; limits and   |
    |           |                          | motor: on the twist about x; spring: towards rest |
    """

    type: JointKind
    first: int
    second: int
    first_anchor: V
    second_anchor: V
    """Each in its body's frame, from the origin. They may start apart."""
    axis: V
    """A unit vector in the first body's frame."""
    angle: float = 0.0
    """The joint's angle at the moment it is added, whole turns included.

    So the engine's reference angle is its second angle, less its first, less this.
    """
    collide: bool = False
    limits: tuple[float, float] | None = None
    motor: MotorSpec | None = None
    spring: SpringSpec | None = None
    target: float = 0.0
    length: float = 0.0
    max_force: float = 0.0
    max_torque: float = 0.0
    correction: float = 0.0
    ratio: float = 1.0
    ground_anchors: tuple[V, V] | None = None
    geared: tuple[int, int] | None = None
    frames: tuple[Quaternion, Quaternion] | None = None
    swing_limit: float | None = None
    second_limits: tuple[float, float] | None = None
    steering: float = 0.0
    breakable: bool = False
    """Its load is read after every step, and must cover the whole of it."""


class JointLoad(NamedTuple, Generic[V, A]):
    """What a joint put on its second body, as a mean over the last step.

    Where that is dear, the last sub-step's will do for a joint that is not `breakable`.
    Force and torque (about the second anchor) include limits and springs, but not the motor.
    """

    force: V
    torque: A
    motor_effort: float


class Touch(NamedTuple, Generic[V]):
    """Two shapes that touch, in either order. A plain tuple will do, and a pair may repeat."""

    first: int
    second: int
    point: V
    normal: V
    """From first to second."""
    approach_speed: float
    """Along the normal, before the solver acted. Positive when closing."""
    impulse: float
    """Along the normal, summed over the step and over the points of this record."""
    separation: float
    """Negative in overlap; 0 where the skins just meet. For a sensor only the ids count."""


class Surface(NamedTuple):
    """What a pre-contact hook asks of one contact. None keeps the pair's own value."""

    enabled: bool
    friction: float | None
    restitution: float | None
    speed: float
    """Friction drags the second shape to this speed along (normal.y, -normal.x), relative to
    the first. Swapping the shapes leaves the number as it is."""
