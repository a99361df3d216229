"""`physplug bench`."""

import json
from typing import Annotated

import typer


def command(
    scenes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SCENE",
            help="compounds, joint_grid, junkyard, large_pyramid, many_pyramids, rain, smash, "
            "spinner, tumbler, washer or mixed. By default, all.",
        ),
    ] = None,
    backends: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="By default, all installed but mujoco.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", help="By default, each scene's own 200 to 1,000.")
    ] = None,
    substeps: Annotated[int, typer.Option(metavar="N", help="The same for every engine.")] = 4,
    threads: Annotated[int, typer.Option(metavar="N", help="For engines that can use more.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Time the backends on large scenes, at equal settings and at equal quality."""
    from physplug.bench.contest import run_benchmarks
    from physplug.bench.report import as_data, as_text
    from physplug.output.progress import progress_bar

    names = [name.strip() for name in (backends or "").split(",") if name.strip()]
    with progress_bar("timing", "steps") as progress:
        results = run_benchmarks(scenes or (), names, steps, substeps, threads, progress)
    print(json.dumps(as_data(results)) if as_json else as_text(results))
