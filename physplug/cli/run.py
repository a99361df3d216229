"""`physplug run`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from physplug.cli.files import Allow, Force, guarding


def command(
    scene: Annotated[
        str, typer.Argument(metavar="SCENE", help="A scene file, or the name of a shipped scene.")
    ],
    backend: Annotated[
        str | None, typer.Option(metavar="NAME", help="The engine; see `physplug backends`.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", help="How many steps. 0 prints the scene as loaded.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(metavar="S", help="How long to simulate. By default, 5.")
    ] = None,
    threads: Annotated[int, typer.Option(metavar="N", help="For engines that can use more.")] = 1,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the trajectories, as .npz or .csv.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    allow: Allow = None,
    force: Force = False,
) -> None:
    """Simulate a scene, and print where its actors end up."""
    from physplug.execution.outcome import run_scene
    from physplug.output.progress import progress_bar

    with guarding(allow, record, force), progress_bar("running", "steps") as progress:
        outcome = run_scene(scene, backend, steps, seconds, threads, record, progress)
    print(json.dumps(outcome.to_data()) if as_json else outcome)
