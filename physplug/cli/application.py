"""The sub-commands, gathered under one name."""

import importlib
from typing import Annotated

import typer

from physplug.cli.robots import with_robot_options

_ON_SCENES = ("run", "compare", "view", "render", "check", "convert", "sweep")
_COMMANDS = (*_ON_SCENES, "backends", "conformance", "bench")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"physplug {version('physplug')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version."),
    ] = False,
) -> None:
    """Run a rigid-body scene on any physics engine, and see where the engines disagree."""


def application() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_options)
    for name in _COMMANDS:
        command = importlib.import_module(f"physplug.cli.{name}").command
        app.command(name)(with_robot_options(command) if name in _ON_SCENES else command)
    return app
