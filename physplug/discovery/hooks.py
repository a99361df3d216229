"""What a plugin can add. A plugin is a module named in the `physplug` entry-point group."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pluggy

from physplug.driver.backend import Backend

hookimpl = pluggy.HookimplMarker("physplug")
"""Marks a function of a plugin as one of its hooks."""
_hookspec = pluggy.HookspecMarker("physplug")


@_hookspec
def physplug_backends() -> Iterable[Backend]:
    """The plugin's backends."""
    return ()


@_hookspec
def physplug_formats() -> Iterable[Any]:
    """The plugin's scene formats, each a `physplug.formats.SceneFormat`."""
    return ()


@_hookspec
def physplug_affectors() -> Mapping[str, Callable[..., Any]]:
    """The plugin's `Affector` classes, by the name that scene files call them."""
    return {}
