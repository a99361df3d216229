"""`physplug compare`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from physplug.cli.files import Allow, Force, guarding
from physplug.model.errors import FileError

_STATUSES = {"disagree": 1, "inconclusive": 4}


def command(
    scene: Annotated[
        str,
        typer.Argument(
            metavar="SCENE", help="A scene file, a shipped scene, or a recording (.npz) to rerun."
        ),
    ],
    backends: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,...",
            help="The backends to run, each with any settings, as in box2d:substeps=8. "
            "By default, all.",
        ),
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(help="How long to simulate. By default, 5.")
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(
            help="The distance that does not matter. "
            "By default it follows each actor's size and travel."
        ),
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
    budget: Annotated[
        float | None,
        typer.Option(help="The processor seconds that each engine may spend on further runs."),
    ] = None,
    reference: Annotated[
        bool, typer.Option("--reference", help="Seek the reference even if the engines agree.")
    ] = False,
    shrink: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write the smallest scene that still disagrees."),
    ] = None,
    allow: Allow = None,
    force: Force = False,
) -> None:
    """Run a scene on several engines, tell real differences from chaos, and say who is right."""
    from physplug.compare import compare
    from physplug.compare import shrink as shrunk
    from physplug.formats import save
    from physplug.formats.saving import format_for
    from physplug.output.progress import progress_bar

    for path in (html, shrink):
        if path is not None and not path.parent.is_dir():
            raise FileError(f"{path}: there is no folder {path.parent} to write it in.")

    @contextmanager
    def guarded() -> Iterator[None]:
        kind = None if shrink is None else format_for(str(shrink), None)
        with guarding(allow, html, force, ".html"), guarding(None, shrink, force, kind):
            yield

    with guarded(), progress_bar("comparing") as progress:
        comparison = compare(
            scene,
            backends,
            seconds=seconds,
            tolerance=tolerance,
            measures=measure,
            against=against,
            timeout=timeout,
            progress=progress,
            budget=budget,
            reference=reference,
        )
    typer.echo(json.dumps(comparison.to_data(), indent=2) if as_json else str(comparison))
    if html is not None:
        from physplug.render import write_report

        write_report(comparison, html)
    if shrink is not None and comparison.verdict != "disagree":
        typer.echo(f"{shrink} was not written, as there is no disagreement to shrink.", err=True)
    elif shrink is not None:
        with guarded(), progress_bar("shrinking") as progress:
            small = shrunk(scene, comparison, measures=measure, timeout=timeout, progress=progress)
        save(small.scene, shrink, force=force)
        typer.echo(small.account(shrink), err=True)
    raise typer.Exit(_STATUSES.get(comparison.verdict, 0))
