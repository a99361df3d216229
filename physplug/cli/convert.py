"""physplug convert"""

from typing import Annotated

import typer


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
) -> None:
    """Write a scene in another format, and list whatever that format cannot hold."""
    from physplug.formats import load, save

    save(load(source), target, format=to)
