"""The attributes of each element: the field that each stands for, and its notation.

The reader and the writer both work from these tables.
"""

from typing import Any, TypeAlias

from physplug.formats.physix.notation import (
    ANGLE,
    COLOR,
    FLAG,
    INTEGER,
    LAYERS,
    NUMBER,
    POINT,
    TEXT,
    VECTOR,
    VECTORS,
    WORD,
    WORDS,
    Notation,
)
from physplug.model import geometry, joints
from physplug.model.materials import MaterialDef

Attributes: TypeAlias = dict[str, tuple[str, Notation]]

DEFAULT_MATERIAL = MaterialDef(restitution=0.15)
WORLD_NAMES = ("ground", "")


def _attributes(notation: Notation, *names: str, **renamed: str) -> Attributes:
    """An attribute in camel case stands for the field of the same words, unless `renamed`."""
    fields = {n: "".join(f"_{c.lower()}" if c.isupper() else c for c in n) for n in names}
    return {name: (field, notation) for name, field in (fields | renamed).items()}


NAMES = _attributes(TEXT, "name", "path") | _attributes(WORDS, "tags")
WORLD = (
    NAMES
    | _attributes(VECTOR, "gravity")
    | _attributes(FLAG, "sleep", "continuous")
    | _attributes(NUMBER, "timeStep", "skin", "restitutionThreshold", "unitsPerMeter")
    | _attributes(INTEGER, "substeps", "iterations")
)
CORNERS = _attributes(VECTOR, "lowerBound", "upperBound")
WINDOW = CORNERS | _attributes(VECTOR, "position", "size")

STYLE = _attributes(TEXT, "fill", "stroke") | _attributes(NUMBER, "strokeWidth")
FILL = _attributes(TEXT, "color")
MATERIAL = _attributes(NUMBER, "density", "friction", "restitution")
FILTER = _attributes(LAYERS, "mask", layers="category") | _attributes(INTEGER, "group")
SENSOR = _attributes(FLAG, "sensor")
SURFACE = MATERIAL | FILTER | SENSOR

KIND = _attributes(FLAG, "static", "kinematic")
POSE = _attributes(VECTOR, "position") | _attributes(ANGLE, "rotation")
MOTION = (
    _attributes(VECTOR, "velocity", "centerOfMass")
    | _attributes(ANGLE, "angularVelocity")
    | _attributes(NUMBER, "mass", "inertia", "linearDamping", "angularDamping", "gravityScale")
    | _attributes(FLAG, "fixedRotation", "bullet", "canSleep", "sleeping", "enabled")
)
ID = _attributes(TEXT, "id")

DEFAULTS = SURFACE | STYLE | FILL | KIND | MOTION | _attributes(WORDS, "tags")
_TRANSFORM = (
    _attributes(VECTOR, "center", "offset")
    | _attributes(ANGLE, "rotation")
    | _attributes(NUMBER, "scale")
)
GROUP = _TRANSFORM | _attributes(VECTOR, "position") | _attributes(FLAG, "flip")
REPEAT = _TRANSFORM | _attributes(INTEGER, "count")

LABEL = _attributes(TEXT, "text", "color") | POSE | _attributes(NUMBER, "size")
TRIGGER = (
    _attributes(WORD, "action", "when", "target")
    | _attributes(TEXT, "other", "event")
    | _attributes(VECTOR, "impulse")
)
PROPERTY_TYPES = (
    _attributes(FLAG, "bool")
    | _attributes(INTEGER, "int")
    | _attributes(NUMBER, "float")
    | _attributes(TEXT, "string")
    | _attributes(VECTOR, "vec2")
    | _attributes(COLOR, "color")
)

_PLACED = (
    _attributes(VECTOR, "offset") | _attributes(ANGLE, "rotation") | _attributes(NUMBER, "radius")
)
SHAPES: dict[str, tuple[type[Any], Attributes]] = {
    "box": (geometry.Box, _attributes(VECTOR, "size") | _PLACED),
    "circle": (geometry.Circle, _PLACED),
    "polygon": (geometry.Polygon, _attributes(VECTORS, "vertices") | _PLACED),
    "capsule": (geometry.Capsule, _attributes(NUMBER, "height") | _PLACED),
    "segment": (geometry.Segment, _attributes(VECTOR, "start", "end") | _PLACED),
    "chain": (
        geometry.Chain,
        _attributes(VECTORS, "vertices") | _attributes(FLAG, "closed") | _PLACED,
    ),
}


# A joint's field `a.b` is part `b` of its field `a`, and `a.0` is an item of it.
def _motor(speed: Notation, effort: str) -> Attributes:
    return (
        _attributes(speed, speed="motor.speed")
        | _attributes(NUMBER, **{effort: "motor.max_effort"})
        | _attributes(FLAG, motor="motor.enabled")
    )


def _driven(unit: Notation, effort: str) -> Attributes:
    return (
        _motor(unit, effort)
        | _attributes(unit, "target", lowerLimit="limits.0", upperLimit="limits.1")
        | _attributes(FLAG, limit="limits_enabled")
        | _attributes(ANGLE, "referenceAngle")
        | _SPRING
    )


_LOCAL = _attributes(VECTOR, localAnchor1="local_anchors.0", localAnchor2="local_anchors.1")
_ONE_POINT = _attributes(POINT, "anchor") | _LOCAL
_TWO_POINTS = (
    _attributes(POINT, anchor1="anchors.0", anchor2="anchors.1")
    | _LOCAL
    | _attributes(NUMBER, "length")
)
_AXIS = _attributes(VECTOR, "axis", "localAxis")
_CAPS = _attributes(NUMBER, "maxForce", "maxTorque")
_SPRING = _attributes(
    NUMBER,
    frequency="spring.frequency",
    dampingRatio="spring.damping_ratio",
    stiffness="spring.stiffness",
    damping="spring.damping",
)
_PULLEY = _attributes(VECTOR, groundAnchor1="ground_anchors.0", groundAnchor2="ground_anchors.1")
_RATIO = _attributes(NUMBER, "ratio")

BODIES = _attributes(TEXT, body1="first", body2="second")
GEARED = _attributes(TEXT, joint1="first", joint2="second")
ANY_JOINT = _attributes(FLAG, "collide") | _attributes(NUMBER, "breakForce", "breakTorque")
JOINTS: dict[str, tuple[type[Any], Attributes]] = {
    "revoluteJoint": (joints.Revolute, _ONE_POINT | _driven(ANGLE, "torque")),
    "prismaticJoint": (joints.Prismatic, _ONE_POINT | _AXIS | _driven(NUMBER, "force")),
    "wheelJoint": (joints.Wheel, _ONE_POINT | _AXIS | _SPRING | _motor(ANGLE, "torque")),
    "weldJoint": (joints.Weld, _ONE_POINT | _SPRING | _attributes(ANGLE, "referenceAngle")),
    "distanceJoint": (joints.Distance, _TWO_POINTS | _SPRING),
    "ropeJoint": (joints.Rope, _TWO_POINTS),
    "pulleyJoint": (joints.Pulley, _TWO_POINTS | _PULLEY | _RATIO),
    "gearJoint": (joints.Gear, _RATIO),
    "frictionJoint": (joints.FrictionJoint, _ONE_POINT | _CAPS),
    "motorJoint": (
        joints.MotorJoint,
        _CAPS
        | _attributes(VECTOR, "offset")
        | _attributes(ANGLE, "angle")
        | _attributes(NUMBER, "correction"),
    ),
    "mouseJoint": (
        joints.Mouse,
        _ONE_POINT | _SPRING | _attributes(VECTOR, "point") | _attributes(NUMBER, "maxForce"),
    ),
}
