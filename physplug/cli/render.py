"""`physplug render`"""

from pathlib import Path
from typing import Annotated

import typer

from physplug.cli.files import Allow, Force, guarding


def command(
    scene: Annotated[
        str,
        typer.Argument(
            metavar="SCENE", help="A scene file, the name of a shipped scene, or a recording."
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help=".png, .svg, .gif or .html")
    ],
    backends: Annotated[
        str,
        typer.Option(
            "--backends",
            "--backend",
            metavar="A,B,...",
            help="The engine, or several to show side by side.",
            show_default=False,
        ),
    ] = "",
    seconds: Annotated[
        float | None,
        typer.Option(
            metavar="S",
            help="The moment of a still (0), or the length of an animation (5). "
            "For a recording, by default its end.",
        ),
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="In pixels, such as 800x450.")
    ] = None,
    follow: Annotated[
        str | None, typer.Option(metavar="ACTOR", help="Keep the camera on this actor.")
    ] = None,
    dark: Annotated[bool, typer.Option("--dark", help="On a dark background.")] = False,
    fps: Annotated[float, typer.Option(help="Frames a second of a GIF.")] = 25,
    azimuth: Annotated[
        float | None, typer.Option(metavar="DEG", help="3D: how far round the camera stands.")
    ] = None,
    elevation: Annotated[
        float | None, typer.Option(metavar="DEG", help="3D: how far above the level it is.")
    ] = None,
    orbit: Annotated[
        float, typer.Option(metavar="DEG", help="3D: how far it circles each second.")
    ] = 0,
    allow: Allow = None,
    force: Force = False,
) -> None:
    """Draw a scene or a recording as PNG, SVG, animated GIF or an HTML player."""
    from physplug.render import save
    from physplug.render.pictures import parsed_size

    with guarding(allow, output, force):
        save(
            scene,
            output,
            backends=backends,
            seconds=seconds,
            size=parsed_size(size),
            dark=dark,
            follow=follow,
            fps=fps,
            azimuth=azimuth,
            elevation=elevation,
            orbit=orbit,
        )
