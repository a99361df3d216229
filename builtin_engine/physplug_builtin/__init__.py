"""physplug's own engine, as a plugin like any other."""

from collections.abc import Iterable
from typing import Any

from physplug.plugin import FEATURES, NATIVE, AnyDriver, Backend, WorldSpec, hookimpl

_ONLY_IN_3D = {"cylinders", "hulls", "planes", "meshes", "spherical_joint", "universal_joint"}
_ONLY_IN_2D = {"chains", "motor_joint"}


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
            2: {feature: NATIVE for feature in FEATURES if feature not in _ONLY_IN_3D},
            3: {feature: NATIVE for feature in FEATURES if feature not in _ONLY_IN_2D},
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
