"""`physplug view`"""

from typing import Annotated

import typer

from physplug.cli.files import Allow, guarding


def command(
    scene: Annotated[
        str,
        typer.Argument(
            metavar="SCENE", help="A scene file, the name of a shipped scene, or a recording."
        ),
    ],
    backend: Annotated[
        str | None, typer.Option(metavar="NAME", help="The engine to start on.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="In pixels, such as 1000x640.")
    ] = None,
    dark: Annotated[bool, typer.Option("--dark", help="On a dark background.")] = False,
    paused: Annotated[bool, typer.Option("--paused", help="Start paused.")] = False,
    allow: Allow = None,
) -> None:
    """Run a scene in a window: drag bodies, switch engine with B, and see all keys with H."""
    from physplug.render import view
    from physplug.render.pictures import parsed_size

    with guarding(allow):
        view(scene, backend=backend, size=parsed_size(size), dark=dark, paused=paused)
