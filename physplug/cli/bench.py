"""`physplug bench`."""

import json
from typing import Annotated

import typer


def command(
    scenes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SCENE",
            help="large_pyramid, many_pyramids, joint_grid, tumbler, smash or mixed. "
            "By default, all.",
        ),
    ] = None,
    backends: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="By default, all that are installed.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", help="By default, each scene's own 200 to 750.")
    ] = None,
    threads: Annotated[int, typer.Option(metavar="N", help="For engines that can use more.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Time the backends on large scenes, and show the quality that each reaches."""
    from physplug.bench.report import as_data, as_text, run_benchmarks
    from physplug.output.progress import progress_bar

    names = [name.strip() for name in (backends or "").split(",") if name.strip()]
    with progress_bar("timing", "steps") as progress:
        results = run_benchmarks(scenes or (), names, steps, threads, progress)
    print(json.dumps(as_data(results)) if as_json else as_text(results))
