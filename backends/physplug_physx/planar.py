"""The 2D Driver: a 3D world whose bodies cannot leave the plane z = 0."""

from functools import partial
from operator import attrgetter
from typing import Any, TypeVar

from physplug.plugin import WorldSpec
from physplug.plugin.emulation.planar import PlanarDriver
from physplug_physx.driver import PhysxDriver

_Extension = TypeVar("_Extension")


def _passed(name: str) -> Any:
    return property(attrgetter(f"_space.{name}"))


class PlanarPhysxDriver(PlanarDriver):
    """The shim takes joints and gives loads and contacts in 2D, so those pass straight through."""

    add_joint, update_joint, remove_joint = map(
        _passed, ("add_joint", "update_joint", "remove_joint")
    )
    joint_load, touches, watched_touches = map(
        _passed, ("joint_load", "touches", "watched_touches")
    )
    set_pre_contact, hook_shape = _passed("set_pre_contact"), _passed("hook_shape")
    contact_points, contact_force = _passed("contact_points"), _passed("contact_force")

    def __init__(self, world: WorldSpec) -> None:
        super().__init__(world, partial(PhysxDriver, planar=True))

    def extension(self, protocol: type[_Extension]) -> _Extension | None:
        return self._space.extension(protocol)
