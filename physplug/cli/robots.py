"""The options that every command has for reading URDF and MJCF."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer


def _options(
    *,
    floating: Annotated[
        bool, typer.Option("--floating", help="URDF: let the root move freely.")
    ] = False,
    self_collision: Annotated[
        bool, typer.Option("--self-collision", help="URDF: let the links collide with each other.")
    ] = False,
    packages: Annotated[
        list[Path] | None,
        typer.Option(metavar="FOLDER", help="URDF: look for packages here. May be repeated."),
    ] = None,
    waive: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FEATURE", help="Open a robot without this, which we lack. May be repeated."
        ),
    ] = None,
) -> None: ...


def with_robot_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command with those options, which hold for whatever it loads."""
    own, added = inspect.signature(command), inspect.signature(_options).parameters

    @functools.wraps(command)
    def extended(**arguments: Any) -> None:
        from physplug.formats.robots.options import reading_robots

        given = {name: value for name in added if (value := arguments.pop(name))}
        with reading_robots(**given):
            command(**arguments)

    whole = own.replace(parameters=[*own.parameters.values(), *added.values()])
    extended.__signature__ = whole  # type: ignore[attr-defined]
    extended.__annotations__ = command.__annotations__ | _options.__annotations__
    return extended
