"""R.U.B.E's joint records."""

from physplug.formats.faults import Fault, one_of, shown
from physplug.formats.rube.values import NAME_KEYS, Keys, Record, flag, number, string, vector
from physplug.model import checks, joints
from physplug.model.actors import ActorDef
from physplug.model.errors import suggestion
from physplug.model.joints import AnyJoint, Motor, Spring
from physplug.model.vectors import ZERO, Vec2

JOINT_KEYS = Keys(
    NAME_KEYS,
    "id type bodyA bodyB collideConnected anchorA anchorB refAngle referenceAngle jointSpeed",
    "enableLimit lowerLimit upperLimit enableMotor motorSpeed maxMotorTorque maxMotorForce",
    "localAxisA localAxis1 length maxLength frequency dampingRatio springFrequency",
    "springDampingRatio maxForce maxTorque linearOffset correctionFactor groundAnchorA",
    "groundAnchorB lengthA lengthB ratio joint1 joint2 target",
)
_TYPES = "revolute prismatic distance rope wheel weld friction motor pulley gear mouse"


def joint_type(record: Record) -> str:
    name, known = string(record, "type").strip().lower(), _TYPES.split()
    if name not in known:
        cause = f"expected {one_of(known)}, not {shown(record.get('type'))}."
        raise Fault(cause + suggestion(name, known), "type")
    return name


def joint(record: Record, second: ActorDef | None) -> AnyJoint:
    """`second` is the joint's body B."""
    collide = flag(record, "collideConnected")
    anchors = vector(record, "anchorA"), vector(record, "anchorB")
    angle = number(record, "referenceAngle" if "referenceAngle" in record else "refAngle")
    common: Record = {"local_anchors": anchors, "collide": collide}
    match joint_type(record):
        case "revolute":
            motor = _motor(record, "maxMotorTorque")
            return joints.Revolute(reference_angle=angle, motor=motor, **_limits(record), **common)
        case "prismatic":
            return joints.Prismatic(
                local_axis=_axis(record),
                reference_angle=angle,
                motor=_motor(record, "maxMotorForce"),
                **_limits(record),
                **common,
            )
        case "wheel":
            return joints.Wheel(
                local_axis=_axis(record),
                spring=Spring(
                    number(record, "springFrequency"), number(record, "springDampingRatio")
                ),
                motor=_motor(record, "maxMotorTorque"),
                **common,
            )
        case "weld":
            return joints.Weld(reference_angle=angle, spring=_spring(record), **common)
        case "distance":
            length = number(record, "length")
            return joints.Distance(length=length, spring=_spring(record), **common)
        case "rope":
            return joints.Rope(length=number(record, "maxLength"), **common)
        case "friction":
            return joints.FrictionJoint(**_caps(record), **common)
        case "motor":
            return joints.MotorJoint(
                offset=vector(record, "linearOffset") if "linearOffset" in record else anchors[0],
                angle=angle,
                correction=number(record, "correctionFactor"),
                collide=collide,
                **_caps(record),
            )
        case "pulley":
            ratio = number(record, "ratio")
            return joints.Pulley(
                ground_anchors=(vector(record, "groundAnchorA"), vector(record, "groundAnchorB")),
                ratio=ratio,
                length=number(record, "lengthA") + ratio * number(record, "lengthB") or None,
                **common,
            )
        case "gear":
            return joints.Gear(ratio=number(record, "ratio"), collide=collide)
        case _:
            grabbed = anchors[1]
            if second is not None:
                turn = checks.planar_angle(second.rotation)
                grabbed = (grabbed - second.position).rotated(-turn)
            return joints.Mouse(
                local_anchors=(vector(record, "target"), grabbed),
                spring=Spring(number(record, "frequency"), number(record, "dampingRatio")),
                max_force=number(record, "maxForce"),
                collide=collide,
            )


def _axis(record: Record) -> Vec2:
    key = "localAxisA" if "localAxisA" in record else "localAxis1"
    axis = vector(record, key)
    if axis == ZERO:
        raise Fault("the joint needs an axis that is not zero.", "localAxisA")
    return axis


def _motor(record: Record, effort_key: str) -> Motor | None:
    speed, effort = number(record, "motorSpeed"), number(record, effort_key)
    enabled = flag(record, "enableMotor")
    return Motor(speed, effort, enabled) if enabled or speed or effort else None


def _limits(record: Record) -> Record:
    limits = number(record, "lowerLimit"), number(record, "upperLimit")
    if flag(record, "enableLimit"):
        return {"limits": limits}
    # The editor lets limits that are off be the wrong way round.
    return {"limits": sorted(limits), "limits_enabled": False} if any(limits) else {}


def _spring(record: Record) -> Spring | None:
    frequency = number(record, "frequency")
    return Spring(frequency, number(record, "dampingRatio")) if frequency else None


def _caps(record: Record) -> Record:
    return {"max_force": number(record, "maxForce"), "max_torque": number(record, "maxTorque")}
