"""The `box2d` backend: Box2D 2.3, through pybox2d."""

from typing import Any

from physplug.plugin import (
    NATIVE,
    AnyDriver,
    Backend,
    WorldSpec,
    emulated,
    hookimpl,
    mixing_rules,
    unsupported,
)

_NATIVE = (
    "polygons chains sensors filters friction_mixing restitution_mixing damping gravity_scale "
    "sleep continuous_collision bullets contact_events pre_contact revolute_joint prismatic_joint "
    "wheel_joint weld_joint distance_joint rope_joint pulley_joint gear_joint friction_joint "
    "motor_joint mouse_joint joint_limits joint_motors joint_loads jointed_collision contact_points"
)
_DAMPER = emulated("a soft weld or a wheel beside the joint, set in each sub-step")
_FEATURES = dict.fromkeys(_NATIVE.split(), NATIVE) | {
    "capsules": emulated("a polygon with a circle at each corner"),
    "joint_springs": emulated("a soft weld beside a revolute joint, a wheel beside a prismatic"),
    **mixing_rules(
        friction=["average", "minimum", "maximum"],
        restitution=["geometric_mean", "average", "minimum", "product"],
        support=emulated("set on each contact by Box2D's listener"),
    ),
    "product_friction": emulated("Box2D gets the squares"),
    "joint_armature": _DAMPER,
    "joint_damping": _DAMPER,
    "joint_friction": emulated("a second joint with a motor at rest"),
    "joint_drives": emulated("a second joint's motor, or for stiff gains a damper"),
    "exclusion_joint": emulated("a friction joint of no force"),
    "threads": unsupported("Box2D 2.3 steps on one thread"),
    "exact_snapshots": unsupported("pybox2d cannot save its contact caches"),
}

_OPTIONS = {
    "velocity_iterations": "passes of the velocity solver (8), unless `iterations` is given",
    "position_iterations": "passes of the position solver (3), unless `iterations` is given",
    "warm_starting": "whether a step starts from the last one's impulses (true)",
    "sub_stepping": "Box2D's debugging aid, which ends a step at its first impact (false)",
}

_DIFFERENCES = {
    "stack": (
        0.04,
        "Box2D's usual 8 passes leave so tall a column soft enough to buckle, and it falls at "
        "13 s; with 20 iterations or 2 substeps it stands",
    ),
}


def _engine_version() -> str:
    from physplug_box2d.engine import b2
    from physplug_box2d.records import check_layout

    check_layout()
    return str(b2.__version__)


def _create_driver(world: WorldSpec[Any]) -> AnyDriver:
    from physplug_box2d.driver import Box2DDriver

    return Box2DDriver(world)


@hookimpl
def physplug_backends() -> list[Backend]:
    return [
        Backend(
            name="box2d",
            description="Box2D 2.3, through pybox2d",
            features={2: _FEATURES},
            engine_version=_engine_version,
            install="pip install Box2D (it has no wheels from Python 3.14, or for Arm Linux)",
            create_driver=_create_driver,
            options=_OPTIONS,
            differences=_DIFFERENCES,
        )
    ]
