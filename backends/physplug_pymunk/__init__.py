"""The pymunk (Chipmunk) backend. Importing this loads no engine."""

from typing import Any

from physplug.plugin import (
    MIXING_RULES,
    NATIVE,
    AnyDriver,
    Backend,
    WorldSpec,
    emulated,
    hookimpl,
    mixing_rules,
    unsupported,
)

_CUSTOM = emulated("a constraint written in Python, inside Chipmunk's solver")
_EACH_CONTACT = emulated("set on each contact before it is solved")
_DAMPER = emulated("a damped spring without stiffness, set in each sub-step")
_SWEPT = emulated("fast actors are swept, and held back at the first hit")

_FEATURES = {
    "polygons": NATIVE,
    "capsules": NATIVE,
    "chains": emulated("segments, with a callback that mends contacts at inner vertices"),
    "sensors": NATIVE,
    "filters": emulated("a callback decides for shapes in a positive group"),
    **mixing_rules(friction=MIXING_RULES, restitution=MIXING_RULES, support=_EACH_CONTACT),
    "friction_mixing": emulated("Chipmunk multiplies, so it gets the square roots"),
    "product_friction": NATIVE,
    "damping": emulated("velocities are scaled in each sub-step"),
    "gravity_scale": emulated("a force makes up the difference"),
    "sleep": NATIVE,
    "continuous_collision": _SWEPT,
    "bullets": _SWEPT,
    "contact_events": NATIVE,
    "contact_points": NATIVE,
    "pre_contact": NATIVE,
    "revolute_joint": NATIVE,
    "prismatic_joint": emulated("a very long pin joint across the axis, and a gear joint"),
    "wheel_joint": emulated("a very long pin joint across the axis, and a spring along it"),
    "weld_joint": emulated("a pivot joint and a gear joint"),
    "distance_joint": NATIVE,
    "rope_joint": NATIVE,
    "pulley_joint": _CUSTOM,
    "gear_joint": _CUSTOM,
    "friction_joint": emulated("a pivot joint and a motor, both of limited force"),
    "motor_joint": emulated("a pivot joint and a gear joint, both of limited force"),
    "mouse_joint": _CUSTOM,
    "joint_limits": emulated("slide joints, told in each sub-step how far the limit is"),
    "joint_motors": NATIVE,
    "joint_springs": NATIVE,
    "joint_armature": _DAMPER,
    "joint_damping": _DAMPER,
    "joint_friction": emulated("a motor at rest"),
    "joint_drives": emulated("a motor, or for stiff gains a damper, set in each sub-step"),
    "exclusion_joint": emulated("a pivot joint of no force"),
    "joint_loads": NATIVE,
    "jointed_collision": NATIVE,
    "threads": unsupported("Chipmunk's threaded solver does not repeat its results"),
}

_DIFFERENCES = {
    "blow_load": (
        0.12,
        "Chipmunk moves before it solves, so the joint must also pull back a sub-step's travel",
    ),
}


def _engine_version() -> str:
    import pymunk

    from physplug_pymunk.records import check_layout

    check_layout()
    return pymunk.version


def _create_driver(world: WorldSpec[Any]) -> AnyDriver:
    from physplug_pymunk.driver import PymunkDriver

    return PymunkDriver(world)


@hookimpl
def physplug_backends() -> list[Backend]:
    return [
        Backend(
            name="pymunk",
            description="Chipmunk, through pymunk",
            features={2: _FEATURES},
            engine_version=_engine_version,
            install='pip install "physplug[pymunk]"',
            create_driver=_create_driver,
            differences=_DIFFERENCES,
        )
    ]
