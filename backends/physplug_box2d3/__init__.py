"""Box2D 3, through pyb2d3."""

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
    "polygons capsules filters friction_mixing restitution_mixing damping gravity_scale sleep "
    "continuous_collision bullets revolute_joint prismatic_joint wheel_joint weld_joint "
    "distance_joint rope_joint mouse_joint joint_limits joint_motors joint_springs "
    "jointed_collision threads"
)
_BETWEEN_SUBSTEPS = "a constraint solved in Python between Box2D's sub-steps"
_NO_TARGET = "Box2D's dampers only slow a joint, and pyb2d3 cannot move a spring's rest"
_NO_CALLBACK = unsupported("pyb2d3 binds neither of Box2D's mixing callbacks")
_UNLESS_GROUNDED = f"Box2D's motor joint against a static actor, else {_BETWEEN_SUBSTEPS}"


def _engine_version() -> str:
    from importlib.metadata import version

    import pyb2d3  # noqa: F401

    return version("pyb2d3")


def _create_driver(world: WorldSpec[Any]) -> AnyDriver:
    from physplug_box2d3.driver import Box2D3Driver

    return Box2D3Driver(world)


BOX2D3 = Backend(
    name="box2d3",
    description="Box2D 3, through pyb2d3",
    features={
        2: {
            **dict.fromkeys(_NATIVE.split(), NATIVE),
            **mixing_rules(
                friction=["average", "minimum", "maximum"],
                restitution=["geometric_mean", "average", "minimum", "product"],
                support=_NO_CALLBACK,
            ),
            "product_friction": emulated("Box2D gets the squares"),
            "joint_loads": emulated("the last sub-step's, corrected by the change of momentum"),
            "chains": emulated("a one-sided chain that runs out and back, or capsules if thick"),
            "sensors": emulated("the overlaps are worked out again whenever Box2D counts a change"),
            "contact_events": emulated(
                "from hit events, with impulses from the change of momentum"
            ),
            "contact_points": emulated("worked out from the shapes, both at the greater depth"),
            "pulley_joint": emulated(_BETWEEN_SUBSTEPS),
            "gear_joint": emulated(_BETWEEN_SUBSTEPS),
            "friction_joint": emulated(_UNLESS_GROUNDED),
            "motor_joint": emulated(_UNLESS_GROUNDED),
            "joint_damping": emulated("a weld or a wheel beside the joint, with a damper alone"),
            "joint_friction": emulated("a second joint with a motor at rest"),
            "exclusion_joint": emulated("a distance joint that holds nothing"),
            "joint_armature": unsupported(_NO_TARGET),
            "joint_drives": unsupported(_NO_TARGET),
            "pre_contact": unsupported("pyb2d3 binds no pre-solve callback"),
            "exact_snapshots": unsupported("pyb2d3 cannot read or write the solver's caches"),
        }
    },
    engine_version=_engine_version,
    install='pip install "physplug[box2d3]"',
    create_driver=_create_driver,
)


@hookimpl
def physplug_backends() -> list[Backend]:
    return [BOX2D3]
