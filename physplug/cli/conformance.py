"""`physplug conformance`"""

from typing import Annotated

import typer


def command(
    backend: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A backend to test, perhaps with options as in box2d:substeps=8; may repeat. "
            "By default all installed.",
        ),
    ] = None,
    case: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A case, a feature or a glob like 'gear*'; may repeat."),
    ] = None,
    dimensions: Annotated[int | None, typer.Option(help="Only the cases in 2 or in 3.")] = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Show each law, and every reading.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    hard: Annotated[
        bool, typer.Option("--hard", help="Grade the hard scenes instead, which none can fail.")
    ] = False,
) -> None:
    """Measure backends against the laws of physics, and check what they declare."""
    import json

    from physplug.testing.conformance import cases, report

    results = report.gather(backend or [], cases(*case or [], dimensions=dimensions, hard=hard))
    if as_json:
        print(json.dumps(report.as_json(results)))
    else:
        print(report.as_text(results, verbose=verbose))
    if not all(result.ok for result in results):
        raise typer.Exit(1)
