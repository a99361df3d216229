"""Testing across engines. The fixtures are in `plugin`, which pytest loads by itself."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from physplug.testing.agreement import assert_backends_agree
    from physplug.testing.golden import Golden

__all__ = ["Golden", "assert_backends_agree"]

_HOMES = {"Golden": "golden", "assert_backends_agree": "agreement"}


def __getattr__(name: str) -> Any:
    # Every run of pytest imports this package, so it must not bring numpy along.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
