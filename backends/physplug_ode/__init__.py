"""The Open Dynamics Engine as a physplug backend. Importing this loads no engine."""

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

_OUTLINES = emulated("a 2D collider of ours gives ODE its contact points")
_CONVEX = emulated("a convex collider of ours gives ODE up to four contact points")
_LOOK_AHEAD = emulated("contacts are looked for along the path of each sub-step")
_OUTER_FORCE = emulated("its force is found by running ODE's sub-step again")
_REBOUND = emulated("the sub-step of an impact is solved again, for the rebound")
_ROWS = emulated("ODE's motor and contact joints, aimed anew at each sub-step")

_COMMON = {
    "sensors": emulated("overlaps for which no contact joint is made"),
    "filters": emulated("tested in the near callback"),
    **mixing_rules(friction=MIXING_RULES),
    **mixing_rules(restitution=MIXING_RULES, support=_REBOUND),
    "damping": emulated("speeds are scaled before each sub-step"),
    "gravity_scale": emulated("each body gets its weight as a force"),
    "sleep": emulated("islands at rest are left out of ODE's step"),
    "continuous_collision": _LOOK_AHEAD,
    "bullets": _LOOK_AHEAD,
    "contact_events": NATIVE,
    "contact_points": NATIVE,
    "contact_forces": NATIVE,
    "pre_contact": NATIVE,
    "revolute_joint": NATIVE,
    "prismatic_joint": NATIVE,
    "wheel_joint": _ROWS,
    "weld_joint": NATIVE,
    "distance_joint": NATIVE,
    "rope_joint": _ROWS,
    "pulley_joint": _OUTER_FORCE,
    "gear_joint": _OUTER_FORCE,
    "friction_joint": _ROWS,
    "mouse_joint": _ROWS,
    "joint_limits": _ROWS,
    "joint_motors": _ROWS,
    "joint_springs": _ROWS,
    "joint_armature": _ROWS,
    "joint_damping": _ROWS,
    "joint_friction": _ROWS,
    "joint_drives": _ROWS,
    "exclusion_joint": emulated("tested in the near callback"),
    "joint_loads": NATIVE,
    "jointed_collision": NATIVE,
    "threads": unsupported("ODE's threaded solver does not repeat bit for bit"),
    "exact_snapshots": unsupported("ODE cannot save a world"),
}
_PLANAR = _COMMON | {
    "polygons": _OUTLINES,
    "capsules": _OUTLINES,
    "chains": _OUTLINES,
    "motor_joint": _ROWS,
}
_SPATIAL = _COMMON | {
    "polygons": NATIVE,
    "capsules": NATIVE,
    "planes": NATIVE,
    "cylinders": _CONVEX,
    "hulls": _CONVEX,
    "meshes": emulated("a collider of ours, which is two-sided and skips inner edges"),
    "spherical_joint": NATIVE,
    "universal_joint": NATIVE,
}


def _engine_version() -> str:
    from physplug_ode import library

    return library.version()


def _create_driver(world: WorldSpec[Any]) -> AnyDriver:
    from physplug_ode.driver import OdeDriver

    return OdeDriver(world)


@hookimpl
def physplug_backends() -> list[Backend]:
    return [
        Backend(
            name="ode",
            description="Open Dynamics Engine",
            features={2: _PLANAR, 3: _SPATIAL},
            engine_version=_engine_version,
            install=(
                "apt install libode-dev, brew install ode or conda install -c conda-forge libode"
            ),
            create_driver=_create_driver,
            options={
                "stepper": "'exact', 'iterative', or 'auto' (the default): exact for small islands"
            },
        )
    ]
