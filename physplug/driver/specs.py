"""The records that pass between the runtime and a Driver. All are checked, and in SI units."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Generic, NamedTuple, TypeAlias

from msgspec import Struct
from typing_extensions import TypeVar

from physplug.geometry.pieces import Piece
from physplug.model.actors import ActorKind
from physplug.model.joints import JOINT_TYPES, Traits
from physplug.model.materials import Filter, MixingRule
from physplug.model.scene import BackendOption
from physplug.model.units import (
    ACCELERATION,
    ARMATURE,
    DAMPING,
    EFFORT,
    INERTIA,
    OWN_POINT,
    POINT,
    POSITION,
    SIGNED_EFFORT,
    SPEED,
    SPEED_LIMIT,
    STIFFNESS,
    VELOCITY,
    Force,
    Length,
    Speed,
    Torque,
    Unit,
)
from physplug.model.vectors import Quaternion

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Ids: TypeAlias = NDArray[np.int32]
    """An array of 32-bit ids."""
    Floats: TypeAlias = NDArray[np.float64]
    """An array of 64-bit floats."""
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


def hints_of(properties: Mapping[str, Any]) -> tuple[tuple[str, Any], ...]:
    return tuple(item for item in properties.items() if ":" in item[0]) if properties else ()


class WorldSpec(Struct, Generic[V], frozen=True, kw_only=True):
    """A world's settings."""

    gravity: Annotated[V, ACCELERATION]
    """In m/s²."""
    time_step: float
    """The usual length of a step. Any other may be asked for."""
    substeps: int | None
    """How many parts the engine splits a step into. None leaves it to the backend."""
    iterations: int | None
    """Solver passes in each sub-step. None, here and above, is the driver's own default."""
    restitution_threshold: Speed
    """In m/s. Slower approaches do not bounce."""
    sleep: bool
    """Whether actors at rest may fall asleep."""
    continuous: bool
    """Whether continuous collision (CCD) keeps fast actors out of static ones."""
    skin: Length
    """Round polygons, capsules and edges, but not circles, by what the engine lacks of this."""
    threads: int
    """How many the engine may use."""
    options: Mapping[str, BackendOption]
    """Only those that the Backend declares."""
    friction_mixing: MixingRule = "geometric_mean"
    """The rule for a pair's friction. Only one that the Backend declares, if it declares any."""
    restitution_mixing: MixingRule = "maximum"
    """Likewise for its restitution. Neither rule ever changes."""


class BodySpec(Struct, Generic[V, J], frozen=True, gc=False):
    """All about a body but its state. A body that is not dynamic has a mass of 0."""

    kind: ActorKind
    """`static`, `movable` (a kinematic body) or `dynamic`."""
    mass: float
    """In kg."""
    center: Annotated[V, OWN_POINT]
    """The centre of mass, from the body's origin."""
    inertia: Annotated[J, INERTIA]
    """About the centre of mass. At 0 nothing turns the body, though a set spin goes on."""
    linear_damping: float = 0.0
    """In 1/s. Speed decays as `exp(-damping * t)`."""
    angular_damping: float = 0.0
    """Speed decays as exp(-damping * t)."""
    gravity_scale: float = 1.0
    """Multiplies gravity for it alone."""
    bullet: bool = False
    """Must not pass through dynamic bodies either."""
    can_sleep: bool = True
    """Whether it may fall asleep when at rest."""
    enabled: bool = True
    """A disabled body keeps its state, but it and its shapes and joints do nothing."""


class BodyState(NamedTuple, Generic[V, R, A]):
    """Where a body is, and how it moves."""

    position: Annotated[V, POINT]
    """Of the origin."""
    rotation: R
    """An angle in radians, or in 3D a quaternion (x, y, z, w)."""
    velocity: Annotated[V, VELOCITY]
    """Of the centre of mass."""
    angular_velocity: A
    """In rad/s: a number in 2D, and in 3D a vector in the world's frame."""
    sleeping: bool = False
    """A body that starts asleep wakes in its first step if another's shape is within 0.2 m."""


class BodyStates(NamedTuple):
    """A `BodyState` for each of some bodies, as arrays with a row each."""

    positions: Floats
    """Of the actors' origins, in m."""
    rotations: Floats
    """Angles in radians, or in 3D quaternions (x, y, z, w)."""
    velocities: Floats
    """Of the centres of mass, in m/s."""
    angular_velocities: Floats
    """In rad/s."""
    sleeping: Flags
    """True where it is asleep."""


class ShapeSpec(Struct, Generic[P], frozen=True, gc=False):
    """One shape, which may take several of the engine's. It adds no mass to its body."""

    pieces: tuple[P, ...]
    """In the body's frame."""
    friction: float
    """A pair has what the world's `friction_mixing` makes of its two."""
    restitution: float
    """A pair has what the world's `restitution_mixing` makes of its two."""
    filter: Filter
    """Its collision layer, and the layers that it collides with."""
    sensor: bool
    """Pushes nothing. It senses what is no sensor, if one of the two bodies is dynamic.

    On a backend that declares `sensors_see_all` it senses any shape, unless both are static.
    """
    hints: tuple[tuple[str, Any], ...] = ()
    """Its properties that are named `backend:setting`, for the backend that knows them."""
    one_way: tuple[float, ...] | None = None
    """A unit vector in the body's frame. This and the next are for a backend with `one_way`."""
    ignores_one_way: bool = False
    """Whether no one-way shape bears it."""
    surface_velocity: tuple[float, ...] | None = None
    """In the body's frame, for a backend that declares `conveyors`."""


class SpringSpec(NamedTuple):
    """One spring in both forms; take the one the engine knows. All 0 is free."""

    frequency: float
    """In Hz."""
    damping_ratio: float
    """0 swings for ever, and 1 just does not overshoot."""
    stiffness: Annotated[float, STIFFNESS]
    """In N/m, or on an angle in N·m/rad."""
    damping: Annotated[float, DAMPING]
    """In N·s/m, or on an angle in N·m·s/rad."""


class MotorSpec(NamedTuple):
    """A motor that is on."""

    speed: Annotated[float, SPEED]
    """In rad/s, or on a prismatic joint in m/s."""
    max_effort: Annotated[float, EFFORT]
    """In N·m, or on a prismatic joint in N."""


class DriveSpec(NamedTuple):
    """Gives `effort + stiffness * (position - q) + damping * (speed - dq/dt)`, within its limits.

    The units are those of a joint that turns, or else of one that slides.
    """

    position: Annotated[float, POSITION]
    """In radians or m."""
    speed: Annotated[float, SPEED]
    """In rad/s or m/s."""
    stiffness: Annotated[float, STIFFNESS]
    """In N·m/rad or N/m."""
    damping: Annotated[float, DAMPING]
    """In N·m·s/rad or N·s/m."""
    effort: Annotated[float, SIGNED_EFFORT]
    """In N·m or N."""
    min_effort: Annotated[float, SIGNED_EFFORT]
    """The least that it gives in all. Minus infinity is no limit."""
    max_effort: Annotated[float, SIGNED_EFFORT]
    """The most that it gives in all. Infinity is no limit."""
    max_speed: Annotated[float, SPEED_LIMIT]
    """It pushes the joint no faster than this, but does not brake for it. May be infinite."""


class JointSpec(Struct, Generic[V], frozen=True, kw_only=True, repr_omit_defaults=True):
    """A joint between two different bodies, of which neither need be dynamic.

    `settings` has the fields that count for its type. Travel is the second anchor's
    distance from the first along `axis`.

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
    | exclusion | nothing                        |                                             |

    Revolute and prismatic joints also read armature, damping, friction and drive. A spherical one
    reads the first three, about each axis of the second body.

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

    type: str
    """Such as `revolute`."""
    first: int
    """A body's id."""
    second: int
    """A body's id."""
    first_anchor: Annotated[V, OWN_POINT]
    """In the first body's frame, from its origin."""
    second_anchor: Annotated[V, OWN_POINT]
    """Each in its body's frame, from the origin. They may start apart."""
    axis: V
    """A unit vector in the first body's frame."""
    angle: float = 0.0
    """The joint's angle at the moment it is added, whole turns included.

    So the engine's reference angle is its second angle, less its first, less this.
    """
    collide: bool = False
    """Whether the two bodies still collide."""
    frames: tuple[Quaternion, Quaternion] | None = None
    """In 3D, a rotation in each body's frame. None in 2D."""
    breakable: bool = False
    """Its load will be read after every step."""
    hints: tuple[tuple[str, Any], ...] = ()
    """Its properties that are named `backend:setting`, for the backend that knows them."""
    # Each of the rest counts only for some types, and keeps its default for the others.
    limits: Annotated[tuple[float, float], POSITION] | None = None
    """The lower and upper end of its position: in radians, or on a prismatic joint in m."""
    motor: MotorSpec | None = None
    """What drives its position, if anything does."""
    spring: SpringSpec | None = None
    """Its spring, if it has one."""
    target: Annotated[float, POSITION] = 0.0
    """What the spring pulls towards, or a motor joint's angle: in radians or m."""
    length: Length = 0.0
    """In m."""
    max_force: Force = 0.0
    """The most force that it uses, in N."""
    max_torque: Torque = 0.0
    """The most torque that it uses, in N·m."""
    correction: float = 0.0
    """The share of the error to close in a step, from 0 to 1."""
    ratio: float = 1.0
    """What the second counts for, against the first."""
    ground_anchors: Annotated[tuple[V, V], POINT] | None = None
    """The two points of the world that the rope runs over, in m."""
    geared: tuple[int, int] | None = None
    """The ids of a gear's two joints."""
    swing_limit: float | None = None
    """Half the cone's opening, in radians."""
    second_limits: tuple[float, float] | None = None
    """The lower and upper end of the second angle, in radians."""
    steering: float = 0.0
    """3D: the wheel's angle about `axis`, in radians."""
    armature: Annotated[float, ARMATURE] = 0.0
    """It resists with `armature * d²q/dt²`: in kg·m², or kg."""
    damping: Annotated[float, DAMPING] = 0.0
    """It resists with `damping * dq/dt`."""
    friction: Annotated[float, EFFORT] = 0.0
    """It resists any motion with up to this, in N·m or N."""
    drive: DriveSpec | None = None
    """Its actuator, if it has one."""

    @property
    def settings(self) -> dict[str, Any]:
        """The fields that count for its type, beyond those that every joint has."""
        return {name: getattr(self, name) for name in settings_of(self.type)}

    @property
    def _traits(self) -> Traits:
        return JOINT_TYPES[self.type]._traits


@cache
def settings_of(joint_type: str) -> tuple[str, ...]:
    """Those that the type's description has. Two go by another name there."""
    renamed = {"motor": "target", "gear": "geared"}.get(joint_type)
    described = (*JOINT_TYPES[joint_type].__struct_fields__, renamed)
    fields = JointSpec.__struct_fields__
    return tuple(name for name in fields[fields.index("limits") :] if name in described)


class JointLoad(NamedTuple, Generic[V, A]):
    """What a joint put on its second body, as a mean over the last step.

    Force and torque (about the second anchor) include all that it does but its motor and drive.
    """

    force: Annotated[V, Unit(1, -2, 1)]
    """In N."""
    torque: Annotated[A, Unit(2, -2, 1)]
    """In N·m."""
    motor_effort: Annotated[float, EFFORT]
    """The torque in N·m, or force in N, of its motor and drive in the last step."""


class Touch(NamedTuple, Generic[V]):
    """Two shapes that touch, in either order. A plain tuple will do, and a pair may repeat."""

    first: int
    """A shape's id."""
    second: int
    """A shape's id."""
    point: V
    """Where they touch in the world, in m."""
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
    """False lets the two pass through each other."""
    friction: float | None
    """In place of the pair's own."""
    restitution: float | None
    """In place of the pair's own."""
    speed: Speed
    """Friction drags the second shape to this speed along (normal.y, -normal.x), relative to
    the first. Swapping the shapes leaves the number as it is."""
