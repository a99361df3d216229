"""`physplug sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from physplug.cli.files import Allow, Force, guarding


def command(
    scene: Annotated[
        str, typer.Argument(metavar="SCENE", help="A scene file, or a shipped scene.")
    ],
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUES",
            help="A parameter, such as rubber.friction or ball.position.x, and its values: "
            "1,2,3 or FIRST:LAST:COUNT, or to be drawn, uniform(LOW,HIGH) or log(LOW,HIGH). "
            "May be repeated.",
        ),
    ] = None,
    measure: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHAT",
            help="A column, such as ball.position.x or 'max(ball.speed)'. Repeatable.",
        ),
    ] = None,
    backends: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="By default, the configured one.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(help="How long each run lasts. By default, 5.")
    ] = None,
    samples: Annotated[int | None, typer.Option(help="How many times to draw.")] = None,
    seed: Annotated[int, typer.Option(help="Picks the samples.")] = 0,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="A .csv or .parquet file. Started again, the sweep does what it lacks.",
        ),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Start the file anew.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Do the failed runs again.")] = False,
    workers: Annotated[
        int | None, typer.Option(help="Local processes. By default, one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")
    ] = None,
    timeout: Annotated[float, typer.Option(help="The seconds that one run may take.")] = 600.0,
    allow: Allow = None,
    force: Force = False,
) -> None:
    """Run a scene over a grid or a sample of parameters, and tabulate what you measure."""
    from physplug.output.progress import progress_bar
    from physplug.sweep import sweep
    from physplug.sweep.grid import parsed_parameters
    from physplug.sweep.journal import journal_of

    kind = f"sweep{output.suffix.lower()}" if output else None
    with (
        guarding(allow, output, force, kind, any_kind=overwrite),
        progress_bar("sweeping") as progress,
    ):
        table = sweep(
            scene,
            parsed_parameters(vary or ()),
            measures=measure,
            backends=backends,
            seconds=seconds,
            samples=samples,
            seed=seed,
            output=output,
            overwrite=overwrite
            or (force and output is not None and not journal_of(output).exists()),
            retry=retry,
            workers=workers,
            scheduler=scheduler,
            timeout=timeout,
            progress=progress,
        )
    if output is None:
        typer.echo(table.to_csv(), nl=False)
    typer.echo(repr(table), err=True)
