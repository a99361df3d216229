"""Rapier as a physplug backend. Importing this loads no engine."""

from functools import partial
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

_NONE = unsupported("Rapier has none")
_BY_AXIS = unsupported("Rapier's motors limit the force along each axis, not its length")

_COMMON = {
    **mixing_rules(friction=MIXING_RULES, restitution=MIXING_RULES),
    **dict.fromkeys(("sensors", "filters", "damping", "gravity_scale", "sleep"), NATIVE),
    **dict.fromkeys(("continuous_collision", "bullets", "contact_events", "threads"), NATIVE),
    "contact_points": NATIVE,
    "contact_forces": unsupported("Rapier does not tell which way a contact's friction acts"),
    "pre_contact": unsupported("Rapier's sweeps do not ask the hook that changes contacts"),
    **dict.fromkeys(("revolute_joint", "prismatic_joint", "wheel_joint", "weld_joint"), NATIVE),
    **dict.fromkeys(("rope_joint", "gear_joint", "exclusion_joint", "jointed_collision"), NATIVE),
    "distance_joint": emulated("a spring that is stiff enough to be rigid"),
    "pulley_joint": _NONE,
    **dict.fromkeys(("friction_joint", "motor_joint", "mouse_joint"), _BY_AXIS),
    **dict.fromkeys(("joint_limits", "joint_motors", "joint_springs"), NATIVE),
    **dict.fromkeys(("joint_armature", "joint_damping", "joint_friction"), NATIVE),
    "joint_drives": emulated("a motor, set anew for each step if it has a top speed"),
    "joint_loads": unsupported("Rapier does not report the forces in a multibody"),
}
_PLANAR = _COMMON | {
    "polygons": emulated("prisms that are held to the plane"),
    "capsules": NATIVE,
    "chains": emulated("a wall of triangles, or on a dynamic actor a capsule along each edge"),
}
_SPATIAL = _COMMON | {
    **dict.fromkeys(("polygons", "capsules", "cylinders", "hulls", "planes", "meshes"), NATIVE),
    "spherical_joint": NATIVE,
    "universal_joint": _NONE,
}


def _engine_version() -> str:
    from physplug_rapier.engine import rapier

    return str(rapier.__version__)


def _create_driver(world: WorldSpec[Any]) -> AnyDriver:
    from physplug.plugin.emulation.planar import PlanarDriver
    from physplug_rapier.driver import RapierDriver

    if len(world.gravity) == 2:
        return PlanarDriver(world, partial(RapierDriver, planar=True))
    return RapierDriver(world)


@hookimpl
def physplug_backends() -> list[Backend]:
    return [
        Backend(
            name="rapier",
            description="Rapier, through its own Python binding",
            features={2: _PLANAR, 3: _SPATIAL},
            engine_version=_engine_version,
            install='pip install "physplug[rapier]"',
            create_driver=_create_driver,
            options={"solver_substeps": "the parts that Rapier's solver splits each sub-step into"},
        )
    ]
