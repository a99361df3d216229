"""MuJoCo as a physplug backend. Importing this loads no engine."""

from functools import partial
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

__all__ = ["physplug_backends"]

_FORCE = emulated("a force")
_ROW = emulated("a tendon's dry friction, aimed anew at each sub-step")
_CONVEX = unsupported("MuJoCo collides convex shapes")
_NONE = unsupported("MuJoCo has none")

_COMMON = {
    "sensors": emulated("geoms that collide with nothing, and MuJoCo's distances to them"),
    "filters": emulated("up to 31 distinct ones, and any number of negative groups"),
    **mixing_rules(friction=("geometric_mean", "minimum", "maximum", "product")),
    **mixing_rules(
        restitution=("geometric_mean", "average", "minimum", "maximum", "product"),
        support=emulated("a contact's row is aimed at the speed of the rebound"),
    ),
    "damping": _FORCE,
    "gravity_scale": _FORCE,
    "sleep": unsupported("MuJoCo cannot be told to put a tree to sleep"),
    "continuous_collision": NATIVE,
    "bullets": NATIVE,
    "contact_events": NATIVE,
    "contact_points": NATIVE,
    "contact_forces": NATIVE,
    "pre_contact": unsupported("MuJoCo has no such hook for one world"),
    **dict.fromkeys(("revolute_joint", "prismatic_joint", "wheel_joint", "weld_joint"), NATIVE),
    **dict.fromkeys(("distance_joint", "rope_joint", "pulley_joint", "gear_joint"), NATIVE),
    **dict.fromkeys(("friction_joint", "motor_joint", "mouse_joint"), _NONE),
    **dict.fromkeys(("joint_limits", "joint_armature", "joint_friction", "joint_loads"), NATIVE),
    **dict.fromkeys(("joint_motors", "joint_springs", "joint_damping", "joint_drives"), _ROW),
    "exclusion_joint": NATIVE,
    "jointed_collision": NATIVE,
}
_PLANAR = _COMMON | {
    "polygons": emulated("prisms that are held to the plane"),
    "capsules": emulated("a capsule along each edge"),
    "chains": _CONVEX,
}
_SPATIAL = _COMMON | {
    **dict.fromkeys(("polygons", "capsules", "cylinders", "hulls", "planes"), NATIVE),
    "meshes": unsupported("shapes catch on the seams of its meshes. `mujoco:stock` has them"),
    "spherical_joint": NATIVE,
    "universal_joint": NATIVE,
}

_OWN_OPTIONS = (
    *("timestep", "integrator", "cone", "jacobian", "solver", "solver_iterations", "tolerance"),
    *("ls_iterations", "ls_tolerance", "noslip_iterations", "noslip_tolerance", "impratio"),
    *("ccd_iterations", "ccd_tolerance", "sleep_tolerance", "density", "viscosity", "wind"),
    *("o_margin", "o_solref", "o_solimp", "o_friction", "disableflags", "enableflags", "solmix"),
)
_OPTIONS = {
    "stock": "run MuJoCo as its own users do, with soft contacts and its own defaults",
    **{name: f"with `stock`, MuJoCo's `{name.removeprefix('solver_')}`" for name in _OWN_OPTIONS},
}


def _engine_version() -> str:
    from physplug_mujoco.engine import mj

    return str(mj.mj_versionString())


def _create_driver(world: WorldSpec[Any]) -> AnyDriver:
    from physplug.plugin.emulation.planar import PlanarDriver
    from physplug_mujoco.driver import MujocoDriver

    if len(world.gravity) == 2:
        return PlanarDriver(world, partial(MujocoDriver, planar=True))
    return MujocoDriver(world)


@hookimpl
def physplug_backends() -> list[Backend]:
    return [
        Backend(
            name="mujoco",
            description="MuJoCo, with rigid contacts or as stock",
            features={2: _PLANAR, 3: _SPATIAL},
            engine_version=_engine_version,
            install='pip install "physplug[mujoco]"',
            create_driver=_create_driver,
            options=_OPTIONS,
            profiles=["stock"],
            profile_features={"stock": {"meshes": emulated("a height field, or thin prisms")}},
        )
    ]
