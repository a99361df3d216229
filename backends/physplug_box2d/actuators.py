"""Sets a joint's damper and its drive's motor before each sub-step.

Box2D damps only towards rest. A weak spring whose end is kept ahead of the joint makes up the rest.
"""

from physplug.plugin import SpringSpec
from physplug.plugin.emulation.actuation import Damper, rows_for
from physplug_box2d.engine import bounded
from physplug_box2d.joint_parts import tuned
from physplug_box2d.joints import Joint, set_field
from physplug_box2d.records import floats_of, joint_fields


def before_solve(joint: Joint, h: float) -> None:
    link, parts = joint.link, joint.by_role
    if "damper" not in parts or not joint.awake:
        return
    slides, motor = link.spec.type == "prismatic", parts.get("drive")
    fields = joint_fields(slides)
    position = joint.natives[0].translation if slides else joint.angle()
    last_impulse = floats_of(motor)[fields.motor_impulse] if motor else 0.0
    inverse_mass = link.inverse_mass_on_axis() if slides else link.inverse_inertia()
    rows = joint.rows = rows_for(link.spec, position, joint.speed(), last_impulse, inverse_mass, h)
    _set_damper(joint, rows.damper, position, inverse_mass, h)
    if motor:
        motor.motorSpeed = bounded(rows.motor.speed)
        setattr(motor, f"maxMotor{'Force' if slides else 'Torque'}", bounded(rows.motor.max_effort))
        # The drive's warm start goes with it from one row to the other, or a stiff one chatters.
        moved = last_impulse if rows.drives_share.damping else -joint.dampers_effort * h
        floats_of(motor)[fields.motor_impulse] -= moved
        floats_of(parts["damper"])[fields.spring_impulse] += moved


def after_solve(joint: Joint, h: float) -> None:
    if "damper" in joint.by_role and joint.awake:
        field = joint_fields(joint.link.spec.type == "prismatic").spring_impulse
        given = floats_of(joint.by_role["damper"])[field] / h
        joint.dampers_effort = joint.rows.drives_effort(given, joint.speed())


def _set_damper(
    joint: Joint, damper: Damper, position: float, inverse_mass: float, h: float
) -> None:
    link, native = joint.link, joint.by_role["damper"]
    slides = link.spec.type == "prismatic"
    lead = max(h, 1 / max(abs(damper.speed), 1.0))  # in seconds, and short for single precision
    spring = SpringSpec(0.0, 0.0, damper.damping / lead, damper.damping * (1 - h / lead))
    for name, value in tuned(spring, inverse_mass).items():
        set_field(native, "wheel" if slides else "weld", name, value)
    record, field = floats_of(native), joint_fields(slides).rest
    rest = bounded(position + lead * damper.speed)
    if slides:
        record[field], record[field + 1] = link.anchors(rest)["localAnchorA"]
    else:
        record[field] = link.reference + rest
