"""`physplug compare`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from physplug.cli.files import Allow, Force, guarding
from physplug.model.errors import FileError


def command(
    scene: Annotated[
        str,
        typer.Argument(
            metavar="SCENE", help="A scene file, a shipped scene, or a recording (.npz) to rerun."
        ),
    ],
    backends: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="The backends to run. By default, all.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(help="How long to simulate. By default, 5.")
    ] = None,
    tolerance: Annotated[
        float | None, typer.Option(help="The distance that does not matter. By default, 5 cm.")
    ] = None,
    measure: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHAT",
            help="Also compare this, such as 'first_contact(ball)'. May be repeated.",
        ),
    ] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An earlier recording to compare with.")
    ] = None,
    timeout: Annotated[float, typer.Option(help="The seconds that one run may take.")] = 120.0,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a report that plays the runs.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    allow: Allow = None,
    force: Force = False,
) -> None:
    """Run a scene on several engines, and tell real differences from chaos."""
    from physplug.compare import compare
    from physplug.output.progress import progress_bar

    if html is not None and not html.parent.is_dir():
        raise FileError(f"{html}: there is no folder {html.parent} to write it in.")
    with guarding(allow, html, force, ".html"), progress_bar("comparing") as progress:
        comparison = compare(
            scene,
            backends,
            seconds=seconds,
            tolerance=tolerance,
            measures=measure,
            against=against,
            timeout=timeout,
            progress=progress,
        )
    typer.echo(json.dumps(comparison.to_data(), indent=2) if as_json else str(comparison))
    if html is not None:
        from physplug.render import write_report

        write_report(comparison, html)
    if comparison.verdict == "disagree":
        raise typer.Exit(1)
