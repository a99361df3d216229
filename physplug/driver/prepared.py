"""Calls `Driver.prepare` when it is due. A driver that has none is not wrapped."""

from collections.abc import Callable
from typing import Any, cast

from physplug.driver.contract import AnyDriver, Driver
from physplug.driver.extensions import CountedTime

_CHANGES = ("configure", "add_", "update_", "remove_", "load")
# The runtime makes these between the changes of one batch, as when it places a new joint.
_ANY_TIME = {
    *(name for name in vars(Driver) if name not in ("step", "native")),
    *("set_pre_contact", "hook_shape", "joint_twist"),
}


class PreparedDriver:
    def __init__(self, inner: AnyDriver) -> None:
        self._inner, self._stale = inner, [True]

    def prepare(self) -> None:
        _catch_up(self._inner, self._stale)

    def extension(self, protocol: type[Any]) -> Any:
        found = self._inner.extension(protocol)
        # Counters are written to, which a wrapper would keep to itself.
        return self if found is self._inner and not issubclass(protocol, CountedTime) else found

    def __getattr__(self, name: str) -> Any:
        # The closures do not hold `self`, so that the engine is freed without a collection.
        inner, stale = self._inner, self._stale
        method: Callable[..., Any] = getattr(inner, name)

        def changing(*arguments: Any, **named: Any) -> Any:
            stale[0] = True
            return method(*arguments, **named)

        def prepared(*arguments: Any, **named: Any) -> Any:
            _catch_up(inner, stale)
            return method(*arguments, **named)

        call = changing if name.startswith(_CHANGES) else method if name in _ANY_TIME else prepared
        setattr(self, name, call)
        return call


def _catch_up(driver: AnyDriver, stale: list[bool]) -> None:
    if stale[0]:
        driver.prepare()
        stale[0] = False


def with_preparation(driver: AnyDriver) -> AnyDriver:
    if getattr(driver.prepare, "__func__", None) is Driver.prepare:
        return driver
    return cast(AnyDriver, PreparedDriver(driver))
