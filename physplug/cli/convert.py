"""physplug convert"""

from pathlib import Path
from typing import Annotated

import typer

from physplug.cli.files import Allow, Force, guarding


def command(
    source: Annotated[
        str, typer.Argument(metavar="IN", help="A file, or the name of a shipped scene.")
    ],
    target: Annotated[
        str, typer.Argument(metavar="OUT", help="Ends in .json or .toml (our format), or .physix.")
    ],
    to: Annotated[
        str | None,
        typer.Option(metavar="FORMAT", help="json, toml, physix, rube, or a plugin's format."),
    ] = None,
    allow: Allow = None,
    force: Force = False,
) -> None:
    """Write a scene in another format, and list whatever that format cannot hold."""
    from physplug.formats import load, save
    from physplug.formats.saving import format_for

    with guarding(allow, Path(target), force, format_for(target, to)):
        save(load(source), target, format=to, force=force)
