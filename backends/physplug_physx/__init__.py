"""PhysX on the CPU, through SAPIEN, as a physplug backend. Importing this loads no engine."""

from typing import Any

from physplug.plugin import (
    NATIVE,
    AnyDriver,
    Backend,
    WorldSpec,
    approximate,
    emulated,
    hookimpl,
    unsupported,
)

__all__ = ["physplug_backends"]

_LOOK_AHEAD = emulated("a fast actor's contacts are looked for as far as it goes in a sub-step")
_LEVERS = emulated("D6 joints, which hold an axis by a point far along it")
_AIMED = emulated("a drive that is aimed anew at each sub-step")

_COMMON = {
    "sensors": emulated("a second actor, whose contacts carry no impulse"),
    "filters": emulated("each distinct filter takes one of PhysX's 32 bits"),
    "friction_mixing": approximate("a pair gets the average of its two values, unless one is 0"),
    "restitution_mixing": approximate("a pair gets the average of its two values"),
    "damping": NATIVE,
    "gravity_scale": emulated("the difference is applied as a force"),
    "sleep": emulated("islands at rest are found by us and put to sleep"),
    "continuous_collision": _LOOK_AHEAD,
    "bullets": _LOOK_AHEAD,
    "contact_events": NATIVE,
    "pre_contact": unsupported("SAPIEN cannot change a contact"),
    "weld_joint": NATIVE,
    "distance_joint": NATIVE,
    "rope_joint": NATIVE,
    "pulley_joint": unsupported("PhysX has none"),
    "gear_joint": unsupported("SAPIEN's gear holds angles only between links of an articulation"),
    "mouse_joint": _AIMED,
    "joint_limits": NATIVE,
    "joint_motors": NATIVE,
    "joint_springs": emulated("PhysX's own for travel, and for angles a drive aimed each sub-step"),
    "joint_loads": unsupported("SAPIEN does not report a joint's force"),
    "jointed_collision": unsupported("SAPIEN cannot turn it on"),
    "threads": NATIVE,
    "exact_snapshots": unsupported("SAPIEN cannot save contacts"),
}
_PLANAR = _COMMON | {
    "polygons": emulated("prisms that are held to the plane"),
    "capsules": emulated("a capsule along each edge"),
    "chains": emulated("a wall of triangles, or on a dynamic actor a capsule along each edge"),
    "revolute_joint": NATIVE,
    "prismatic_joint": NATIVE,
    "wheel_joint": NATIVE,
    "friction_joint": _AIMED,
    "motor_joint": _AIMED,
}
_SPATIAL = _COMMON | {
    "polygons": NATIVE,
    "capsules": NATIVE,
    "planes": NATIVE,
    "hulls": NATIVE,
    "cylinders": approximate("a cylinder is a prism of 64 sides, which slows as it rolls"),
    "meshes": emulated("PhysX's are one-sided, so each is made twice"),
    "spherical_joint": NATIVE,
    "revolute_joint": _LEVERS,
    "prismatic_joint": _LEVERS,
    "weld_joint": _LEVERS,
    "wheel_joint": _LEVERS,
    "universal_joint": _LEVERS,
}


def _engine_version() -> str:
    from physplug_physx import engine

    return engine.version()


def _create_driver(world: WorldSpec[Any]) -> AnyDriver:
    from physplug_physx.driver import PhysxDriver
    from physplug_physx.planar import PlanarDriver

    return PlanarDriver(world) if len(world.gravity) == 2 else PhysxDriver(world)


@hookimpl
def physplug_backends() -> list[Backend]:
    return [
        Backend(
            name="physx",
            description="PhysX on the CPU, through SAPIEN",
            features={2: _PLANAR, 3: _SPATIAL},
            engine_version=_engine_version,
            install='pip install "physplug[physx]"',
            create_driver=_create_driver,
        )
    ]
