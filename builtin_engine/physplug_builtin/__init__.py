"""physplug's own engine, as a plugin like any other."""

from collections.abc import Iterable
from typing import Any

from physplug.plugin import (
    MIXING_RULES,
    NATIVE,
    AnyDriver,
    Backend,
    WorldSpec,
    hookimpl,
    mixing_rules,
)

_COMMON = (
    "polygons capsules sensors filters damping gravity_scale "
    "sleep continuous_collision bullets contact_events pre_contact revolute_joint prismatic_joint "
    "wheel_joint weld_joint distance_joint rope_joint pulley_joint gear_joint friction_joint "
    "mouse_joint joint_limits joint_motors joint_springs joint_loads jointed_collision threads "
    "exact_snapshots exclusion_joint joint_armature joint_damping joint_friction joint_drives "
    "sensors_see_all one_way contact_points contact_forces"
)
_PLANAR = "chains motor_joint conveyors"
_SPATIAL = "cylinders hulls planes meshes spherical_joint universal_joint"
_RULES = mixing_rules(friction=MIXING_RULES, restitution=MIXING_RULES)


def _engine_version() -> str:
    from physplug_builtin import _engine

    return _engine.version


def _create_driver(world: WorldSpec[Any]) -> AnyDriver:
    if len(world.gravity) == 3:
        from physplug_builtin.spatial import SpatialDriver

        return SpatialDriver(world)
    from physplug_builtin.planar import PlanarDriver

    return PlanarDriver(world)


@hookimpl
def physplug_backends() -> Iterable[Backend]:
    yield Backend(
        name="builtin",
        description="physplug's own engine",
        features={
            2: dict.fromkeys(f"{_COMMON} {_PLANAR}".split(), NATIVE) | _RULES,
            3: dict.fromkeys(f"{_COMMON} {_SPATIAL}".split(), NATIVE) | _RULES,
        },
        engine_version=_engine_version,
        install="pip install --force-reinstall physplug",
        create_driver=_create_driver,
        options={
            "instruction_set": "the widest lanes to use: scalar, baseline, avx2 or avx512. "
            "It changes the speed, never the result",
            "direct_joints": "up to how many awake jointed bodies are solved directly under any "
            "load: 256. At 0, lightly loaded joints are several times as fast, and give a little",
        },
    )
