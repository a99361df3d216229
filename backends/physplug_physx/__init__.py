"""PhysX on the CPU, through SAPIEN, as a physplug backend. Importing this loads no engine."""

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

__all__ = ["physplug_backends"]

_ROWS = emulated("rows of ours in PhysX's solver, aimed anew at each sub-step")

_COMMON = {
    "sensors": NATIVE,
    "filters": NATIVE,
    **mixing_rules(friction=MIXING_RULES, restitution=MIXING_RULES),
    "damping": NATIVE,
    "gravity_scale": emulated("the difference is applied as a force"),
    "sleep": emulated("islands at rest are found by us and put to sleep"),
    "continuous_collision": NATIVE,
    "bullets": NATIVE,
    "contact_events": NATIVE,
    "contact_points": NATIVE,
    "contact_forces": emulated("PhysX reports no friction, so that is found from momentum"),
    "pre_contact": NATIVE,
    "revolute_joint": NATIVE,
    "prismatic_joint": NATIVE,
    "weld_joint": NATIVE,
    "wheel_joint": _ROWS,
    "distance_joint": _ROWS,
    "rope_joint": _ROWS,
    "pulley_joint": _ROWS,
    "gear_joint": _ROWS,
    "friction_joint": _ROWS,
    "mouse_joint": _ROWS,
    "exclusion_joint": NATIVE,
    "joint_limits": _ROWS,
    "joint_motors": _ROWS,
    "joint_springs": _ROWS,
    "joint_armature": _ROWS,
    "joint_damping": _ROWS,
    "joint_friction": _ROWS,
    "joint_drives": _ROWS,
    "joint_loads": NATIVE,
    "jointed_collision": NATIVE,
    "threads": NATIVE,
    "exact_snapshots": unsupported("PhysX cannot save contacts"),
}
_PLANAR = _COMMON | {
    "polygons": emulated("prisms that are held to the plane"),
    "capsules": emulated("a capsule along each edge"),
    "chains": emulated("a wall of triangles, or on a dynamic actor a capsule along each edge"),
    "motor_joint": _ROWS,
}
_SPATIAL = _COMMON | {
    "polygons": NATIVE,
    "capsules": NATIVE,
    "planes": NATIVE,
    "hulls": NATIVE,
    "cylinders": emulated("a prism finds the contacts, and each is moved onto the round side"),
    "meshes": emulated("PhysX's are one-sided, so each is made twice"),
    "spherical_joint": NATIVE,
    "universal_joint": NATIVE,
    "joint_armature": NATIVE,
}


def _engine_version() -> str:
    from physplug_physx import engine

    return engine.version()


def _create_driver(world: WorldSpec[Any]) -> AnyDriver:
    from physplug_physx.driver import PhysxDriver
    from physplug_physx.planar import PlanarPhysxDriver

    return PlanarPhysxDriver(world) if len(world.gravity) == 2 else PhysxDriver(world)


@hookimpl
def physplug_backends() -> list[Backend]:
    return [
        Backend(
            name="physx",
            description="PhysX on the CPU, through SAPIEN",
            features={2: _PLANAR, 3: _SPATIAL},
            engine_version=_engine_version,
            install='pip install "physplug[physx]", on Linux on x86_64',
            create_driver=_create_driver,
            differences=dict.fromkeys(
                ("iterations", "iterations_3d"),
                (0.07, "TGS leaves some of the speed with which it closes an error"),
            ),
            options={"solver": "'pgs', or 'auto' (the default): TGS where the joints allow it"},
        )
    ]
